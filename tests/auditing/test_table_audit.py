import json
import subprocess
import sys

import numpy as np
import pytest
from fairlearn.metrics import (
    MetricFrame,
    demographic_parity_difference,
    equalized_odds_difference,
    false_positive_rate,
)
from helpers.scores import score_rows, write_rows
from sklearn.metrics import accuracy_score, roc_auc_score

import evenface
from evenface.auditing.score_table import read_score_table


@pytest.fixture
def audit(tmp_path):
    return lambda rows, **options: evenface.evaluate(scores=write_rows(tmp_path, rows), **options)


def test_figures_agree_with_scikit_learn_and_fairlearn(audit):
    rows = score_rows()
    result = audit(rows, by=["race", "gender"])
    fake, flagged = (rows["label"] == "fake").astype(int), (rows["score"] >= 0.5).astype(int)
    videos = rows.assign(fake=fake).groupby("video")[["fake", "score"]].mean()
    assert result["accuracy"] == pytest.approx(accuracy_score(fake, flagged))
    assert result["video_auc"] == pytest.approx(roc_auc_score(videos["fake"], videos["score"]))
    lips = rows["method"] != "swap"
    assert result["by"]["method"]["lips"]["auc"] == pytest.approx(roc_auc_score(fake[lips], rows["score"][lips]))
    assert result["by"]["method"]["lips"]["faces"] == 45
    for column, groups in {"race": rows["race"], "race+gender": rows["race"] + " / " + rows["gender"]}.items():
        given = {"y_true": fake, "y_pred": flagged, "sensitive_features": groups}
        rates = {name: group["false_alarm_rate"] for name, group in result["by"][column].items()}
        assert rates == pytest.approx(MetricFrame(metrics=false_positive_rate, **given).by_group.to_dict())
        assert result["group_fairness"][column]["f_dp"] == pytest.approx(demographic_parity_difference(**given))
        assert result["group_fairness"][column]["f_meo"] == pytest.approx(equalized_odds_difference(**given))
    assert result["group_fairness"]["race"]["small"] == ["a", "b", "c"]


@pytest.mark.parametrize("dropped", [[], ["video", "path"]])
def test_row_order_changes_nothing(audit, dropped):
    rows = score_rows().drop(columns=dropped).round({"score": 1})
    assert audit(rows) == audit(rows.sample(frac=1, random_state=0))


def test_videos_that_share_a_name_or_frame_names_stay_apart(audit):
    rows = {"path": "0.png", "label": [0, 0, 1, 1], "score": 0.2, "video": list("abaa"), "method": ["", "", "x", "y"]}
    result = audit(rows)
    assert (result["video"]["videos"], result["units"]) == (4, 2)


def test_only_genuine_faces(audit):
    result = audit({"label": "real", "score": [0.1] * 50}, prevalence=0.01)
    assert (result["auc"], result["miss_rate"], result["video_auc"]) == (None, None, None)
    assert result["counts"]["false_alarm_rate"] == [0, 50]
    assert result["intervals"]["false_alarm_rate"] == pytest.approx([0, 0.0711], abs=1e-4)
    assert result["prevalence"]["true_alert_share"] is None


def test_swapped_labels_are_pointed_out(audit):
    rows = score_rows()
    assert audit(rows)["warnings"] == []
    assert "swapped" in audit(rows.assign(score=1 - rows["score"]))["warnings"][0]


def test_prevalence(audit):
    result = audit({"label": [0] * 10 + [1] * 10, "score": [0] * 9 + [1] * 9 + [0] * 2}, prevalence=0.2)
    assert result["prevalence"]["true_alert_share"] == pytest.approx(0.16 / (0.16 + 0.08))


def test_rows_without_a_score_are_counted_by_group(audit):
    result = audit({"label": 0, "score": [0.1, 0.9, None, "NaN"], "race": ["A", "a", "A", "b"]})
    assert (result["faces"], result["skipped"]) == (2, 2)
    assert {name: (g["faces"], g["skipped"]) for name, g in result["by"]["race"].items()} == {"A": (2, 1), "b": (0, 1)}


def test_spellings_of_one_name_are_one_group(audit):
    result = audit({"label": 0, "score": 0, "race": ["Métis", "Métis", "me\u0301tis", "MÉTIS.", "Other"]})
    assert {name: group["faces"] for name, group in result["by"]["race"].items()} == {"Métis": 4, "Other": 1}


def test_faces_of_no_group_are_shown_but_make_no_gap(audit):
    result = audit({"label": 0, "score": [0, 0, 1], "race": ["a", "b", ""]})
    assert result["by"]["race"]["(not given)"]["false_alarm_rate"] == 1
    assert result["group_fairness"]["race"]["g_fpr"] == 0


@pytest.mark.parametrize(
    ("scores", "options", "rate"),
    [
        ({"score": [0.1, 0.2, 0.5, 0.9]}, {}, 0.5),
        ({"logit": [0.1, 0.2, 0.5, 0.9]}, {}, 1),
        ({"score": [-3, 0.2, 0.3, 4]}, {}, 0.75),
        ({"score": ["10%", "20 %", "0,3", "90%"]}, {}, 0.25),
        ({"score": [10, 20, 50, 90]}, {}, None),
        ({"score": [10, 20, 50, 90]}, {"threshold": 20}, 0.75),
        ({"score": [10, 20, 50, 90]}, {"false_alarm_rate": 0.3}, 0.25),
        ({"score": [0.1, 0.2, 0.5, 0.9]}, {"false_alarm_rate": 0.01}, None),
    ],
)
def test_thresholds(audit, scores, options, rate):
    result = audit({"label": "real", **scores}, **options)
    assert result["false_alarm_rate"] == rate
    assert bool(result["warnings"]) == (rate is None)


@pytest.mark.parametrize(("promised", "verdict"), [(0.01, "breaks"), (0.1, "lies within"), (0.3, "keeps")])
def test_the_promise_is_judged_by_the_interval(audit, promised, verdict):
    result = audit({"label": 0, "score": [0] * 90 + [1] * 10}, threshold=0.5, false_alarm_rate=promised)
    assert verdict in result["findings"][0]


def test_the_test_split_is_the_default(audit):
    rows = {"label": 0, "score": 0.1, "split": ["train", "Train", "TEST"]}
    assert [audit(rows, split=split)["faces"] for split in (None, "train", "all")] == [1, 2, 3]


def test_a_manifest_gives_the_labels_and_groups(tmp_path):
    manifest = write_rows(tmp_path, {"path": ["a.jpg", "b.jpg", "c.jpg"], "label": [0, 1, 1]}, "manifest.csv")
    scores = write_rows(tmp_path, {"path": ["./b.jpg", "a.jpg", "other.jpg"], "score": [0.9, 0.2, 0.5]})
    result = evenface.evaluate(manifest, scores=scores)
    assert (result["faces"], result["skipped"], result["auc"]) == (2, 1, 1)


def test_certain_probabilities_have_finite_logits(tmp_path):
    (detector,) = read_score_table(write_rows(tmp_path, {"label": 0, "score": [0.5, 1, 0.2]})).detectors
    assert detector.logits == pytest.approx([0, np.log(1e7), np.log(0.25)])


@pytest.mark.parametrize(
    ("rows", "arguments", "status", "message"),
    [
        ({"label": [0], "value": 1}, [], 1, "no 'score' or 'logit' column"),
        ({"label": [], "score": []}, [], 1, "no rows"),
        ({"label": 0, "score": [0.1, "high"]}, [], 1, "row 3: the score 'high'"),
        ({"label": 0, "logit": ["inf"]}, [], 1, "not a finite number"),
        ({"label": [2], "score": 1}, [], 1, "label '2'"),
        ({"label": [0], "score": None}, [], 1, "no face to evaluate"),
        ({"label": [0], "score": 1, "race": "a"}, ["--by", "rase"], 2, "Did you mean 'race'"),
        ({"label": 0, "score": 1, "name": range(1001)}, ["--by", "name"], 2, "1,001 groups"),
        ({"label": [0], "score": 1}, ["--split", "val"], 2, "no split 'val'"),
        ({"label": [0], "score": 1}, ["--threshold", 50], 2, "no threshold for a probability"),
        ({"label": [0], "score": 1}, ["--prevalence", 5], 2, "between 0 and 1"),
        ({"label": [0], "score": 1}, ["--robustness"], 2, "audits a table"),
        ({"label": [0], "score": 1}, ["--report", "scores.csv"], 2, "also an input"),
    ],
)
def test_bad_input_gets_a_clear_error(cli, tmp_path, monkeypatch, rows, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    finished = cli("evaluate", "--scores", write_rows(tmp_path, rows), *arguments)
    assert (finished.status, finished.out) == (status, "")
    assert message in finished.err


def test_group_names_stay_text_in_the_terminal(cli, tmp_path):
    rows = {"label": 0, "score": [0, 1], "race": ["[/red]", "\x1b[2J"]}
    out = cli("evaluate", "--scores", write_rows(tmp_path, rows)).out
    assert "[/red]" in out and "\\x1b[2J" in out and "\x1b" not in out


def test_a_table_is_audited_without_torch(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from evenface.cli.app import main; main()"
    arguments = ["evaluate", "--scores", write_rows(tmp_path, score_rows()), "--json", "--report", tmp_path / "r.html"]
    finished = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, check=True)
    assert json.loads(finished.stdout)["faces"] == 180
