"""Every built-in study, to its tables and its page."""

import statistics

import pytest
from helpers.datasets import read_rows
from helpers.studies import SCALE, TINY, cells

import evenface
from evenface.studies.definition import load_study, study_names

# Where each row costs many runs or passes, a few stand for all.
ROWS = {
    "cross-manipulation": ["cdn"],
    "multi-source": ["mldg", "cdn"],
    "cdn-components": ["no-dt-dl", "cdn"],
    "robustness": ["ori"],
}
ON_WILDDEEPFAKE = ("cdn-components", "cdn-layers", "cdn-weights")
PLOTS = {
    "cdn-pictures": ["roc-on", "reconstructions", "t-sne-cdn", "grad-cam-ff"],
    "cross-manipulation": ["roc-on-nt-trained-on-df"],
    "loss-landscape": ["landscape-ff-no-sam", "landscape-ff-fair"],
    "robustness": ["jpeg-ff-auc", "rotation-ff-l_star"],
    "triplets": ["pixels", "signature"],
}


def run_tiny(name, public, out):
    data = ["ffpp", "dfdc", "portraits", *["wilddeepfake"] * (name in ON_WILDDEEPFAKE)]
    narrow = {"network.width": 32} if name == "fair-detectors" else {}
    return evenface.study(name, [public[each] for each in data], out, TINY | SCALE | narrow, rows=ROWS.get(name, ()))


@pytest.mark.parametrize("name", study_names())
def test_runs_to_its_tables(name, public, shared_out):
    result = run_tiny(name, public, shared_out)

    assert result.failures == {}
    assert list(result.tables) == list(load_study(name).tables)
    for table, records in result.tables.items():
        assert {cell["gap"] for cell in records} <= {"", "no data"}
        assert len(read_rows(result.folder / f"{table}.csv")) == len(records)
        assert r"\end{table*}" in (result.folder / f"{table}.tex").read_text(encoding="utf-8")
        # At this size nothing may pass for comparable with a paper.
        assert not any(cell["comparable"] for cell in records)
        measures = {cell["measure"] for cell in records}
        assert "l_star" not in measures or "logit_sd" in measures
    measured = {cell["row"] for records in result.tables.values() for cell in records if cell["mean"] is not None}
    assert all(any(line.startswith(row) for line in measured) for row in ROWS.get(name, load_study(name).rows))
    plots = [path.name for path in result.folder.glob("plots/*.svg")]
    assert [wanted for wanted in PLOTS.get(name, ()) if not any(wanted in plot for plot in plots)] == []
    assert (result.folder / "index.html").read_text(encoding="utf-8").count("<img") == len(plots)


def test_cross_average_leaves_out_the_method_trained_on(public, shared_out):
    table = cells(run_tiny("cross-manipulation", public, shared_out), "table-3")
    others = [table["cdn on FS", method, "auc"]["mean"] for method in ("DF", "F2F", "NT")]
    assert table["cdn on FS", "Cross average", "auc"]["mean"] == pytest.approx(statistics.mean(others))
    assert table["cdn on FS", "Cross average", "auc"]["published"] == 70.53
    assert table["cdn on DF", "NT", "auc"]["published"] == 79.51


def test_full_size_plans_share_their_runs(public, tmp_path):
    def folders(name):
        return {run["folder"] for run in evenface.study(name, public["ffpp"], tmp_path, dry_run=True, seeds=1).runs}

    within = folders("fair-within-dataset")
    # Each of these spells the full method in another way.
    for name in ("fair-order", "fair-components", "fair-lambda"):
        assert len(folders(name) & within) == 1
    assert len(folders("multi-source")) == 5 * 4
    assert len(folders("fair-backbones")) == 9
    assert list(tmp_path.iterdir()) == []


def test_sizes_need_no_data(tmp_path):
    table = cells(evenface.study("efficiency", [], tmp_path, rows=["xception", "cdn"]), "table-6")
    assert table["cdn", "", "parameters"]["mean"] == pytest.approx(23.781509)
    assert table["xception", "", "parameters"]["mean"] == pytest.approx(20.809, abs=1e-3)
    assert table["xception", "", "flops"]["mean"] == pytest.approx(8.4, abs=0.1)  # timm's figure at 299 px
    assert (table["cdn", "", "parameters"]["comparable"], table["cdn", "", "flops"]["comparable"]) == (True, False)
