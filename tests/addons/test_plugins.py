import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from helpers.datasets import prepared_manifest

from evenface.addons import plugins
from evenface.addons.base import ADDONS
from evenface.addons.plugins import load_plugins
from evenface.detectors.base import DETECTORS
from evenface.model.model import Model
from evenface.support.errors import EvenfaceError, UsageError

EXAMPLE = Path(__file__).parents[2] / "examples" / "even_logits.py"
ADDON = '''from evenface.addons.base import ADDONS, Addon

@ADDONS.register("{name}")
class Mine(Addon):
    """{summary}"""
'''
DETECTOR = """from evenface.detectors.base import DETECTORS, Detector, Output
from torch import nn

@DETECTORS.register("mine")
class Mine(Detector):
    def __init__(self, build):
        super().__init__(build)
        self.backbone = build.backbone()
        self.head = nn.Linear(self.backbone.num_features, 1)

    def run(self, images):
        maps = self.backbone.forward_features(self.front_end(images))
        features = maps.amax((2, 3))
        return Output(self.head(features)[:, 0], features, maps)
"""
BLANK_CROP = np.zeros((1, 384, 384, 3), np.uint8)
TINY = ("backbone=test_efficientnet", "pretrained=false", "image_size=32", "batch_size=4", "steps=2", "workers=0")


@pytest.fixture(autouse=True)
def forget_plugins():
    """Call it to be as in a new process. It also keeps these plugins from later tests."""
    known = {registry: set(registry.names()) for registry in (ADDONS, DETECTORS)}

    def forget():
        plugins._last_run.clear()
        plugins._load_installed.cache_clear()
        for registry, names in known.items():
            for name in set(registry.names()) - names:
                del registry._classes[name]

    forget()
    yield forget
    forget()


def write_addon(path, name="mine", summary="Mine.", encoding="utf-8"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(ADDON.format(name=name, summary=summary), encoding)
    return path


def test_a_file_runs_once_and_again_when_it_changes(tmp_path):
    file = write_addon(tmp_path / "my plugin.py", encoding="utf-8-sig")
    assert load_plugins([file]) == {"my plugin.py": hashlib.sha256(file.read_bytes()).hexdigest()}
    first = ADDONS["mine"]
    load_plugins(str(file))
    assert ADDONS["mine"] is first
    for summary in ("Your.", "Mine."):
        load_plugins([write_addon(file, summary=summary, encoding="utf-8-sig")])
        assert ADDONS["mine"].__doc__ == summary


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "no plugin file"),
        ("x = (", "SyntaxError.*line 1"),
        ("\n\nimport no_such_module", "line 3: ModuleNotFoundError"),
        (ADDON.format(name="sam", summary=""), "'sam' is taken by a built-in"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, source, message):
    if source:
        (tmp_path / "bad.py").write_text(source)
    with pytest.raises(UsageError, match=message):
        load_plugins([tmp_path / "bad.py"])


def test_two_files_of_one_name_are_refused_since_one_hash_would_be_lost(tmp_path):
    with pytest.raises(UsageError, match="Rename one"):
        load_plugins([write_addon(tmp_path / name / "plugin.py", name) for name in "ab"])


def test_installed_plugins_register_and_a_broken_one_is_only_named(tmp_path, monkeypatch, cli):
    write_addon(tmp_path / "installed_addon.py", summary="From a package.")
    (tmp_path / "lab-1.0.dist-info").mkdir()
    (tmp_path / "lab-1.0.dist-info" / "METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (tmp_path / "lab-1.0.dist-info" / "entry_points.txt").write_text(
        "[evenface.plugins]\nbroken = no_such_module\nworking = installed_addon\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    listed = cli("list", "add-ons", "--json")
    assert json.loads(listed.out)["add-ons"]["mine"] == "From a package"
    assert "broken was left out" in listed.err


def test_the_example_trains_its_hash_identifies_the_run_and_its_model_needs_no_plugin(tmp_path, cli, forget_plugins):
    assert len(EXAMPLE.read_text().splitlines()) < 40
    plugin, run = tmp_path / EXAMPLE.name, tmp_path / "run"
    plugin.write_bytes(EXAMPLE.read_bytes())
    command = ("train", "fair", "--data", prepared_manifest(tmp_path / "data"), "--out", run, "--plugin", plugin)
    command += (*TINY, "batch_size=8", "log_every=1", "addons.even-logits.weight=2")
    trained = cli(*command)
    assert trained.status == 0, trained.err
    assert any(json.loads(line).get("even-logits") for line in (run / "metrics.jsonl").read_text().splitlines())

    plugin.write_bytes(EXAMPLE.read_bytes() + b"# edited\n")
    again = cli(*command)
    assert again.status == 2 and "plugin" in again.err

    forget_plugins()
    assert Model.open(run).score(BLANK_CROP).logits.shape == (1,)
    assert "even-logits" not in ADDONS.names()


def test_a_users_detector_trains_and_its_model_asks_for_the_plugin(tmp_path, cli, forget_plugins):
    plugin, run, data = tmp_path / "mine.py", tmp_path / "run", prepared_manifest(tmp_path / "data")
    plugin.write_text(DETECTOR)
    assert cli("train", "fair", "--data", data, "--out", run, "--plugin", plugin, "detector=mine", *TINY).status == 0
    forget_plugins()
    with pytest.raises(EvenfaceError, match="--plugin"):
        Model.open(run).score(BLANK_CROP)
    load_plugins([plugin])
    assert Model.open(run).score(BLANK_CROP).logits.shape == (1,)
