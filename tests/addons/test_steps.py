"""What holds for a step of any of the ways of training, alone and with the fairness paper's add-ons."""

import json
from dataclasses import replace

import pytest
import torch
from helpers.batches import take_step
from helpers.datasets import prepared_manifest
from helpers.media import portrait
from helpers.methods import sgd, small_batch, tiny, trained
from PIL import Image
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from evenface.support.errors import UsageError

PAPERS = ["ori", "naive", "fair", "recce", "cdn", "fair-cdn"]
WAYS = ["core", "dag-fdd", "daw-fdd", "rfm", "mldg", "ltw"]


class Operations(TorchDispatchMode):
    """Notes each operation with its result's shape, and fails on any that would make a GPU's host wait."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function.__name__.startswith(("index.", "index_put")):
            assert all(index is None or index.dtype != torch.bool for index in args[1])
        else:
            assert not {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(function.tags)
        result = function(*args, **kwargs or {})
        self.seen.append((function, getattr(result, "shape", None)))
        return result


def assert_finite_step(objective, batch):
    loss = take_step(objective, sgd(objective), batch)
    assert loss.total.isfinite()
    assert all(value.isfinite().all() for value in objective.state_dict().values())


@pytest.mark.parametrize("recipe", ["fair-cdn", "recce", *WAYS])
def test_a_step_never_waits_and_does_the_same_work_whatever_the_batch_holds(recipe):
    objective, records = tiny(recipe, fair=True), []
    for seed, labels in enumerate([[0, 0, 0, 1, 1, 1], [1] * 6]):
        batch = small_batch(labels=labels, seed=seed)
        with Operations() as operations:
            batch = objective.begin_step(batch, seed)
            objective.gradients(batch)
            objective.after_step(batch)
        records.append(operations.seen)
    assert records[0] == records[1]


@pytest.mark.parametrize("recipe", ["fair-cdn", "recce", "mldg", "ltw"])
def test_any_batch_gives_a_finite_loss_and_gradient(recipe):
    objective = tiny(recipe, fair=True)
    for labels in [1, 1, 1, 1], [0, 1, 1, 1], [0, 0, 0, 0]:
        assert_finite_step(objective, small_batch(labels=labels))
    black = torch.zeros_like(small_batch(size=4).images)
    assert_finite_step(objective, replace(small_batch(size=4), images=black, views=black))


@pytest.mark.parametrize("recipe", ["fair-cdn", "rfm", "ltw"])
def test_bfloat16_and_channels_last_give_nearly_the_same_loss(recipe):
    plain, tuned = tiny(recipe, fair=True), tiny(recipe, fair=True).to(memory_format=torch.channels_last)
    tuned.half_precision, batch = torch.bfloat16, small_batch(size=4)
    assert_finite_step(plain, batch)
    assert_finite_step(tuned, replace(batch, images=batch.images.contiguous(memory_format=torch.channels_last)))
    assert_close(tuned.first.terms, plain.first.terms, atol=0.15, rtol=0)


@pytest.mark.parametrize("recipe", ["fair-cdn", "ltw"])
def test_a_resumed_run_is_bit_identical(recipe):
    unbroken, resumed = trained(tiny(recipe), 2), tiny(recipe)
    resumed.load_state_dict(unbroken.state_dict())
    assert_close(*(trained(run, 1, first=2).state_dict() for run in (unbroken, resumed)), rtol=0, atol=0)


@pytest.mark.parametrize("recipe", ["fair", "recce", "cdn", "fair-cdn"])
def test_the_loss_compiles_to_one_graph_for_all_steps(recipe):
    torch.compiler.reset()
    eager, compiled = tiny(recipe), tiny(recipe)
    compiled.compile(fullgraph=True, backend="eager", dynamic=False)
    trained(compiled, 1)
    with torch.compiler.set_stance("fail_on_recompile"):
        trained(compiled, 2, first=1)
    assert_close(compiled.state_dict(), trained(eager, 3).state_dict())


@pytest.mark.parametrize(
    ("recipe", "settings", "reason"),
    [
        ("cdn", {"addons.restyling": True}, "restyles by itself"),
        ("fair", {"detector": "signature"}, "without it"),
        ("dag-fdd", {"addons.rfm": True}, "Keep one"),
        ("mldg", {"addons.core": True}, "two views"),
        ("mldg", {"addons.ltw": True}, "LTW is MLDG"),
        ("ltw", {"detector": "ucf"}, "genuine partner"),
        ("ltw", {"batch_size": 2}, "4 or more"),
        ("core", {"detector": "dcl"}, "second view"),
    ],
)
def test_pairings_that_cannot_work_are_refused_with_the_reason(recipe, settings, reason):
    with pytest.raises(UsageError, match=reason):
        tiny(recipe, settings)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    Image.fromarray(portrait()).save(folder / "face.jpg")
    return prepared_manifest(folder / "set", people={"train": 3, "val": 2}), folder / "face.jpg"


@pytest.mark.parametrize("recipe", PAPERS)
def test_the_papers_recipes_train_save_reload_and_scan(cli, data, tmp_path, recipe):
    manifest, photo = data
    settings = "backbone=test_resnet pretrained=false image_size=32 batch_size=4 steps=3 workers=0"
    training = cli("train", recipe, "--data", manifest, "--out", tmp_path, *settings.split())
    assert training.status == 0, training.err
    scan = cli("scan", photo, "--model", tmp_path / "model.safetensors", "--false-alarm-rate", 0.4, "--json")
    assert scan.status == 0, scan.err
    result = json.loads(scan.out)
    assert result["status"] == "ok" and 0 < result["score"] < 1
