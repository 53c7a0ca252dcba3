import base64
import hashlib
import io
import re
import shutil
import subprocess
import sys
from itertools import islice, repeat
from threading import Event

import numpy as np
import pytest
from helpers.media import scene, write_picture
from helpers.scanning import SIDE, crowd, json_lines
from PIL import Image

import evenface
from evenface.api.scan import scanning
from evenface.scanning.sample import sample_pair


def test_json_lines_for_a_folder_and_a_missing_file(cli, keen_model, samples):
    run = cli("scan", "./missing.jpg", samples, "--json", "--model", keen_model)
    missing, broken, clip, forged, genuine, landscape = lines = json_lines(run.out)
    assert run.status == 1
    assert [line["path"] for line in lines] == ["./missing.jpg", *sorted(map(str, samples.iterdir()))]
    assert [line["status"] for line in lines] == ["unreadable", "unreadable", "ok", "ok", "ok", "no_face"]
    assert " ".join(forged) == "path status verdict score p_value false_alarm_rate model reason warnings error faces"
    for line in (missing, broken, landscape):
        assert (line["verdict"], line["score"], line["p_value"], line["faces"]) == (None, None, None, [])
        assert bool(line["error"]) == (line is not landscape)
    assert (forged["verdict"], forged["p_value"], genuine["verdict"]) == ("suspect", 0.001, "no_sign")
    (face,) = clip["faces"]
    assert face["frames"] == 6
    assert [moment["score"] > 0.9 for moment in face["timeline"]] == [False] * 3 + [True] * 3
    assert [moment["time"] for moment in face["timeline"]] == pytest.approx(np.arange(6) / 25)


def test_a_result_is_the_same_alone_and_in_any_order(keen_model, samples):
    model = evenface.load(keen_model, precision="float32")
    files = sorted(samples.iterdir())
    alone = {result.path: result for file in files for result in model.scan(file)}
    for result in model.scan([*files[::-1], *files[1::2]]):
        assert (result.status, result.verdict) == (alone[result.path].status, alone[result.path].verdict)
        assert result.score == pytest.approx(alone[result.path].score, abs=1e-3)


def test_one_forged_face_in_a_crowd(keen_model):
    forged, genuine = evenface.scan([crowd(5, forged=[3]), crowd(5)], model=keen_model)
    assert (forged.verdict, forged.p_value, genuine.verdict) == ("suspect", 0.005, "no_sign")
    verdicts = {face.box[0] // SIDE: face.verdict for face in forged.faces}
    assert verdicts == {0: "no_sign", 1: "no_sign", 2: "no_sign", 3: "suspect", 4: "no_sign"}


def test_a_small_face_is_inconclusive(keen_model):
    (result,) = evenface.scan(scene((128, 128), [(30, 30, 60)]), model=keen_model)
    assert (result.verdict, result.p_value) == ("inconclusive", None)
    assert "too small" in result.reason and result.score is not None


def test_a_loaded_model_takes_paths_images_and_arrays(keen_model, samples):
    model, path = evenface.load(keen_model), samples / "genuine.png"
    with Image.open(path) as image:
        results = [*model.scan(path), *model.scan(image), *evenface.scan([np.array(image)], model=model)]
    results += model.scan(path.read_bytes())
    assert [result.path for result in results] == [str(path), None, None, None]
    assert len({result.score for result in results}) == 1


def test_the_terminal_says_what_a_verdict_means(cli, keen_model, samples):
    run = cli("scan", samples / "forged.png", samples / "genuine.png", samples / "landscape.jpg", "--model", keen_model)
    assert run.status == 0
    for words in ("forged.png: suspect", "about 1 time in 1,000", "no proof of authenticity", "not been measured"):
        assert words in run.out
    assert "3 files: 1 suspect, 1 no sign of forgery, 1 no face found." in run.out


def test_a_file_name_stays_text(cli, keen_model, tmp_path):
    run = cli("scan", "<b>\x1b[2J\nx.jpg", "--model", keen_model, "--report", tmp_path / "r.html")
    assert run.out.startswith("<b>\\x1b[2J\\nx.jpg: unreadable")
    assert "&lt;b&gt;\\x1b[2J" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--false-alarm-rate", "0.0001"], "9,999"),
        (["--false-alarm-rate", "5"], "between 0 and 1"),
        (["--explain"], "--report"),
        (["--face-model", "nowhere.onnx"], "nowhere.onnx"),
    ],
)
def test_wrong_usage(cli, keen_model, samples, arguments, words):
    run = cli("scan", samples / "genuine.png", "--model", keen_model, *arguments)
    assert (run.status, run.out) == (2, "")
    assert words in run.err


def test_an_empty_folder_is_no_silent_success(cli, keen_model, tmp_path):
    run = cli("scan", tmp_path, "--model", keen_model)
    assert run.status == 1 and "no photos or videos" in run.err


def test_the_report_never_replaces_a_photo(cli, keen_model, tmp_path):
    photo = write_picture(tmp_path / "a.jpg")
    before = photo.read_bytes()
    assert cli("scan", tmp_path, "--report", photo, "--model", keen_model).status == 2
    assert photo.read_bytes() == before


def test_the_report_is_complete_in_itself(keen_model, samples, tmp_path):
    evenface.scan(samples, model=keen_model, report=tmp_path / "r.html", explain=True)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count("<article") == 5 and page.count('alt="Heatmap"') == 3 and page.count("<polyline") == 1
    assert page.index("forged.png") < page.index("broken.jpg")
    assert hashlib.sha256((samples / "clip.mp4").read_bytes()).hexdigest() in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="(.*?)"', page))
    sizes = {Image.open(io.BytesIO(base64.b64decode(x))).size for x in re.findall(r'base64,(.*?)"', page)}
    assert sizes == {(SIDE, 2 * SIDE), (224, 224)}


def test_a_long_report_says_what_it_leaves_out(keen_model, tmp_path):
    evenface.scan([f"missing-{number}.jpg" for number in range(203)], model=keen_model, report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count("<article") == 200 and "203 unreadable" in page and "shows 200 of them" in page


def test_demo_writes_its_report(cli, tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = cli("demo", "--model", tiny_model, "--json")
    assert run.status == 0
    assert {line["path"]: line["status"] for line in json_lines(run.out)} == {
        "genuine sample": "ok",
        "forged sample": "ok",
    }
    assert (tmp_path / "evenface-demo.html").read_text("utf-8").count('alt="Heatmap"') == 2


def test_the_sample_is_forged_in_its_face_alone():
    genuine, forged = sample_pair().values()
    changed = (genuine != forged).any(axis=2)
    assert changed[170:290, 210:320].mean() > 0.9
    changed[70:380, 130:400] = False
    assert not changed.any()


def test_an_endless_input_streams(keen_model):
    with scanning(repeat("missing.jpg"), model=keen_model) as run:
        assert len(list(islice(run.results, 1500))) == 1500


def test_a_pause_in_the_input_holds_back_no_result(keen_model, samples):
    answered = Event()

    def watched_folder():
        yield samples / "forged.png"
        assert answered.wait(60)

    with scanning(watched_folder(), model=keen_model) as run:
        assert next(run.results).verdict == "suspect"
        answered.set()
        assert list(run.results) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_of_files_as_people_save_it(cli, keen_model, samples, tmp_path, encoding):
    photo = shutil.copy(samples / "genuine.png", tmp_path / "zoë 1.png")
    (tmp_path / "list.txt").write_bytes(f'{photo}\r\n\r\n"{photo}" \r\n'.encode(encoding))
    run = cli("scan", "--files-from", tmp_path / "list.txt", "--json", "--model", keen_model)
    assert [(line["path"], line["status"]) for line in json_lines(run.out)] == [(str(photo), "ok")] * 2


def test_a_killed_scan_resumes_into_its_own_output(cli, keen_model, samples, tmp_path):
    whole = cli("scan", samples, "--json", "--model", keen_model).out.splitlines()
    output = tmp_path / "out.jsonl"
    output.write_text("\n".join([*whole[:2], whole[2][:60]]))
    command = ["scan", "--files-from", "-", "--json", "--resume", output, "--model", keen_model]
    with output.open("a") as appended:
        listing = "\n".join(sorted(map(str, samples.iterdir())))
        subprocess.run(
            [sys.executable, "-m", "evenface", *command], input=listing.encode(), stdout=appended, check=True
        )
    lines = output.read_text().splitlines()
    assert lines.pop(2) == whole[2][:60]
    assert [x["path"] for x in json_lines("\n".join(lines))] == [x["path"] for x in json_lines("\n".join(whole))]
    again = cli("scan", samples, "--json", "--resume", output, "--model", keen_model)
    assert (again.status, again.out) == (0, "")


def test_resuming_refuses_another_kind_of_output(cli, keen_model, tiny_model, tmp_path):
    output = tmp_path / "out"
    output.write_text(cli("scan", "a.jpg", "--json", "--model", keen_model).out)
    assert "another model" in cli("scan", "b.jpg", "--resume", output, "--model", tiny_model).err
    assert cli("scan", "b.jpg", "--resume", output, "--model", keen_model, "--false-alarm-rate", 0.05).status == 2
    output.write_text("a.jpg: unreadable\n")
    assert "Line 1" in cli("scan", "b.jpg", "--resume", output, "--model", keen_model).err


def test_decoding_can_start_before_torch_is_imported():
    code = "import sys, evenface.api.scan, evenface.cli.scan_output; print({'torch', 'pandas', 'av'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
