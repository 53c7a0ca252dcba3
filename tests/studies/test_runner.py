"""Running studies: the figures, sharing, failing, sharding, stopping and resuming."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers.runs import assert_same_model
from helpers.studies import TINY, arguments, cells, run_folders, write_study

import evenface
from evenface.addons.base import ADDONS
from evenface.model.model import Model

TABLE = {"title": "Mine", "train": "FF++", "test": ["FF++", "Celeb-DF"], "measures": ["auc"]}
PLUGIN = """
import os, signal
from pathlib import Path
from evenface.addons.base import ADDONS, Addon

@ADDONS.register("broken-for-a-study")
class Broken(Addon):
    def terms(self, batch, output, detector):
        raise RuntimeError("out of memory")

@ADDONS.register("stopped-in-a-study")
class Stopped(Addon):
    calls = 0

    def terms(self, batch, output, detector):
        self.calls += 1
        if self.calls == 2 and (stop := os.environ.get("STOP")):
            signal.raise_signal(signal.SIGTERM) if stop == "politely" else os._exit(9)
        return {}
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """A plugin file. Whatever a test that takes this registers is forgotten afterwards."""
    ADDONS.names()  # the built-in ones register only once
    monkeypatch.setattr(ADDONS, "_classes", dict(ADDONS._classes))
    monkeypatch.setattr("evenface.addons.plugins._last_run", {})
    (tmp_path / "plugin.py").write_text(PLUGIN, encoding="utf-8")
    return tmp_path / "plugin.py"


def test_figures_are_those_of_evaluate(public, shared_out, tmp_path):
    measures = ["auc", "eer", "video_auc", "false_alarm_rate", "miss_rate", "l_naive", "l_star", "flip_rate"]
    # Enough steps for logits that lie further apart than the losses allow.
    rows = {"quick": {"recipe": "ori", "settings": {"optimizer": "adam", "lr": 0.01}}}
    study = write_study(tmp_path / "mine.yaml", rows=rows, tables={"all": TABLE | {"measures": measures}})
    result = evenface.study(study, public["ffpp"], shared_out, TINY | {"steps": 12}, seeds=2, false_alarm_rate=0.5)

    audits = [evenface.evaluate(public["ffpp"], model=run["folder"], false_alarm_rate=0.5) for run in result.runs]
    for measure in [*measures, "logit_sd"]:
        expected = np.array([(audit | audit["individual_fairness"])[measure] for audit in audits])
        expected *= 1 if measure.startswith("l") else 100
        cell = cells(result, "all")["quick", "FF++", measure]
        assert (cell["mean"], cell["sd"]) == pytest.approx((expected.mean(), expected.std(ddof=1)), rel=1e-3, abs=1e-6)
    assert cells(result, "all")["quick", "FF++", "l_naive"]["mean"] > 0
    assert cells(result, "all")["quick", "Celeb-DF", "auc"]["gap"] == "no data"
    assert "Empty under Celeb-DF: No dataset named celeb-df" in result.markdown


def test_nothing_is_trained_or_scored_twice(public, shared_out, monkeypatch):
    def run(**options):
        return evenface.study("comparison", [public["ffpp"], public["portraits"]], shared_out, TINY, seeds=1, **options)

    first = run(rows=["ori"])
    monkeypatch.setattr("evenface.studies.runner.train_run", None)
    monkeypatch.setattr(Model, "open", None)
    too_strict = run(rows=["ori"], false_alarm_rate=0.01)

    assert too_strict.failures == {}
    assert too_strict.tables["detection"] == first.tables["detection"]
    assert "from score 0.5" in first.markdown
    assert cells(first, "genuine")["ori", "portraits", "false_alarm_rate"]["mean"] is not None
    assert cells(too_strict, "genuine")["ori", "portraits", "false_alarm_rate"]["mean"] is None
    assert "With 1 of them that rate can't be set" in too_strict.markdown


def test_goes_on_past_a_failed_run(cli, public, shared_out, tmp_path, plugin):
    rows = {"<b>own</b> | 50%": {"recipe": "ori", "settings": {"addons.broken-for-a-study": True}}, "ori": "ori"}
    study = write_study(tmp_path / "fails.yaml", rows=rows, tables={"t": TABLE})
    options = ["--data", public["ffpp"], "--out", shared_out, "--seeds", 1, *arguments(TINY)]
    done = cli("study", study, "--plugin", plugin, *options)

    assert done.status == 1
    assert "RuntimeError: out of memory" in done.err
    assert r"| \<b>own\</b> \| 50% | failed" in done.out
    assert "<b>own" not in (shared_out / "fails-results" / "index.html").read_text(encoding="utf-8")
    # The plugin has no part in the other row, whose run is the built-in studies' own.
    folder = run_folders(shared_out, "fails")["ori on FF++, seed 0"]
    assert Path(folder, "model.safetensors").exists()
    assert folder in cli("study", "comparison", "--dry-run", *options).out


def test_shards_make_up_the_study(public, tmp_path):
    def run(shard, **options):
        study = write_study(tmp_path / "s.yaml", rows={"ori": "ori"}, tables={"t": TABLE})
        return evenface.study(study, public["ffpp"], tmp_path, TINY, shard=shard, **options)

    parts = [[each["run"] for each in run(f"{number}/3", seeds=7, dry_run=True).runs] for number in (1, 2, 3)]
    assert sorted(map(len, parts)) == [2, 2, 3]
    assert len(set().union(*parts)) == 7
    half, whole = (cells(run(shard, seeds=2), "t")["ori", "FF++", "auc"] for shard in ("2/2", "1/2"))
    assert (half["n"], half["gap"], whole["n"], whole["gap"]) == (1, "not run", 2, "")
    assert whole["values"][1] == half["mean"]


def test_a_stopped_or_killed_study_resumes(cli, public, tmp_path, plugin, monkeypatch):
    rows = {"first": {"recipe": "ori", "settings": {"addons.stopped-in-a-study": True}}, "second": "ori"}
    study = write_study(tmp_path / "s.yaml", rows=rows, tables={"t": TABLE})
    settings = arguments(TINY | {"steps": 5, "checkpoint_every": 1, "seeds": 1})
    command = ["study", study, "--plugin", plugin, "--data", public["ffpp"], *settings, "--out"]
    straight, broken = tmp_path / "straight", tmp_path / "broken"
    expected = cli(*command, straight)

    monkeypatch.setenv("STOP", "politely")
    stopped = cli(*command, broken)
    assert (stopped.status, "saved at step 2" in stopped.err) == (1, True)
    assert [path.name for path in broken.glob("runs/*/*.safetensors")] == ["checkpoint.safetensors"]
    assert list(broken.glob("runs/*/failure.txt")) == []
    monkeypatch.setenv("STOP", "at once")
    assert subprocess.run([sys.executable, "-m", "evenface", *map(str, [*command, broken])]).returncode == 9
    monkeypatch.delenv("STOP")
    resumed = cli(*command, broken)

    assert "Resuming at step 3" in resumed.err
    assert (resumed.status, resumed.out) == (0, expected.out)
    for run in straight.glob("runs/*"):
        assert_same_model(run, broken / "runs" / run.name)


def test_a_row_can_be_added_to_a_built_in_study(public, shared_out, tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: ori\nlabel_smoothing: 0.2\n", encoding="utf-8")
    study = write_study(tmp_path / "more.yaml", extends="fair-within-dataset", rows={"mine": "mine.yaml"})
    table = cells(evenface.study(study, public["ffpp"], shared_out, TINY, seeds=1, rows=["ori", "mine"]), "table-1")
    assert table["ori", "FF++", "l_star"]["published"] == 1.2472
    assert (table["mine", "FF++", "auc"]["n"], table["mine", "FF++", "auc"]["published"]) == (1, None)


def test_an_addons_setting_reaches_only_the_rows_that_have_it(public, tmp_path):
    def folders(*overrides):
        runs = evenface.study("robustness", public["ffpp"], tmp_path, overrides, seeds=1, dry_run=True).runs
        return {run["run"].split()[0]: run["folder"] for run in runs}

    before, after = folders(), folders("addons.sam.radius=0.1")
    assert [row for row in before if before[row] != after[row]] == ["fair"]
    assert folders("fair=true")["ori"] == before["fair"]
    assert folders("fair=true", "addons.sam.radius=0.1")["ori"] == after["fair"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["comparisson"], "Did you mean 'comparison'"),
        (["comparison", "--row", "fare"], "Did you mean 'fair'"),
        (["comparison", "step=3"], "Did you mean 'steps'"),
        (["comparison", "seeds=0"], "seeds"),
        (["comparison", "network.alfa=0.5"], "No row of this study has the setting network.alfa"),
        (["comparison", "--shard", "0/2"], "from 1 to N"),
        (["comparison", "--false-alarm-rate", "5"], "between 0 and 1"),
        (["comparison", "--dataset", "ffpp=absent"], "no dataset 'absent'"),
        (["cdn-layers"], "No dataset named wilddeepfake"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(cli, public, tmp_path, given, message):
    done = cli("study", *given, "--data", public["ffpp"], "--out", tmp_path / "out")
    assert (done.status, message in done.err) == (2, True), done.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"measures": ["auk"]}, "Did you mean 'auc'"),
        ({"alterations": ["jpg"]}, "Did you mean 'jpeg'"),
        ({"rows": ["orig"]}, "Did you mean 'ori'"),
        ({"test": []}, "needs `test`"),
        ({"pictures": "tsne"}, "'t-sne'"),
        ({"published": {"source": "a paper", "values": {"ori": [90]}}}, "ori needs 2 published figures"),
    ],
)
def test_a_wrong_study_file_is_refused_before_any_work(cli, public, tmp_path, table, message):
    study = write_study(tmp_path / "s.yaml", rows={"ori": "ori"}, tables={"t": TABLE | table})
    done = cli("study", study, "--data", public["ffpp"], "--out", tmp_path / "out")
    assert (done.status, message in done.err) == (2, True), done.err
    assert not (tmp_path / "out").exists()


def test_the_manuals_studies_make_a_plan(public, tmp_path, plugin):
    root = Path(__file__).parents[2]
    added, own = re.findall(r"```yaml\n(.*?)```", (root / "docs/reproducing.md").read_text(encoding="utf-8"), re.S)
    (tmp_path / "recipes").mkdir()
    (tmp_path / "recipes/my-recipe.yaml").write_text("lr: 0.1", encoding="utf-8")
    for text, runs in ((added, 5 * 3), (own.replace("c23", '""'), 2 * 3)):
        (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
        plugins = [root / "examples/even_logits.py"]
        assert (
            len(evenface.study(tmp_path / "mine.yaml", public["ffpp"], tmp_path, dry_run=True, plugins=plugins).runs)
            == runs
        )
