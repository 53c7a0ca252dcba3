import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.media import write_picture
from helpers.serving import serving

import evenface
from evenface.faces.extract import extract_faces

EXAMPLE = Path(__file__).parents[2] / "examples" / "score_with_onnx.py"


def test_the_command_the_function_the_server_and_onnx_agree(cli, keen_model, samples, tmp_path):
    photo = samples / "genuine.png"
    (result,) = evenface.scan(photo, model=keen_model)
    assert 0.02 < result.score < 0.98, "a saturated score would agree with anything"

    assert cli("export", tmp_path / "m.onnx", "--model", keen_model).status == 0
    crop = write_picture(tmp_path / "crop.png", extract_faces(photo).tracks[0].sightings[0].crop)
    with serving(keen_model) as client:
        answers = [
            cli("scan", photo, "--json", "--model", keen_model).out,
            client.post("/v1/scan", files={"file": photo.read_bytes()}).text,
            subprocess.check_output([sys.executable, EXAMPLE, tmp_path / "m.onnx", crop]),
        ]
    for answer in map(json.loads, answers):
        assert (answer["score"], answer["p_value"]) == pytest.approx((result.score, result.p_value), abs=0.01)
