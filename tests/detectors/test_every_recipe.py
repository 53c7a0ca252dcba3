"""What holds for every recipe. A new recipe, detector or add-on is tested by existing."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from helpers.batches import FACTS, make_batch, take_step
from helpers.networks import settled, tiny_recipe
from torch.utils._python_dispatch import TorchDispatchMode

from evenface.addons.assembly import build_objective
from evenface.addons.base import ADDONS
from evenface.addons.objective import Objective
from evenface.addons.plugins import load_plugins
from evenface.detectors.base import DETECTORS, Build
from evenface.model.calibration import Calibration
from evenface.model.file import write_model
from evenface.model.model import Model
from evenface.model.weights import snapshot
from evenface.recipes.loading import load_recipe, recipe_names
from evenface.recipes.settings import Recipe
from evenface.scanning.explaining import explain

load_plugins()
RECIPES = [load_recipe(name) for name in recipe_names()]
CASES = {name: (name, {}) for name in recipe_names()}
for name in sorted(set(DETECTORS.names()) - {recipe.detector for recipe in RECIPES}):
    CASES[f"detector={name}"] = ("ori", {"detector": name})
for name in sorted(set(ADDONS.names()).difference(*(recipe.addons for recipe in RECIPES))):
    CASES[f"addons.{name}"] = ("ori", {f"addons.{name}": True})
TABLE_3 = ("ucf", "core", "recce", "f3net", "spsl", "srm", "dag-fdd", "daw-fdd", "pg-fdd")
BATCH = make_batch(step=FACTS.steps // 2)  # past any warm-up


@dataclass
class Run:
    recipe: Recipe
    objective: Objective
    before: float
    after: float


def start(recipe):
    torch.manual_seed(0)
    objective = build_objective(Build(recipe, FACTS)).train()
    return objective, torch.optim.Adam(objective.trainable().values(), lr=1e-3, foreach=True)


def loss_of(objective, batch, seed=0):
    batch = objective.begin_step(batch, seed)
    with torch.no_grad():
        return objective.loss(batch).total.item()


def assert_finite_step(objective, batch):
    gradients = objective.gradients(objective.begin_step(batch, seed=0))
    assert [name for name, term in objective.first.terms.items() if not term.isfinite()] == []
    assert [name for name, gradient in gradients.items() if not gradient.isfinite().all()] == []


@pytest.fixture(scope="module", params=CASES)
def run(request):
    name, overrides = CASES[request.param]
    recipe = tiny_recipe(name, **overrides)
    objective, optimizer = start(recipe)
    before = loss_of(objective, BATCH)
    for step in range(6):
        take_step(objective, optimizer, BATCH, seed=2 * step)
    return Run(recipe, objective, before, loss_of(objective, BATCH))


@pytest.fixture
def model(run, tmp_path):
    settled(run.objective.detector, BATCH.images)
    contents = replace(snapshot(run.objective, run.recipe), calibration=Calibration(np.zeros(1), {"made-up": 1}))
    write_model(tmp_path / "model.safetensors", contents)
    yield Model.open(tmp_path / "model.safetensors", device="cpu", precision="float32")
    run.objective.train()


def test_lowers_its_loss(run):
    assert run.after < run.before


@torch.no_grad()
def test_saved_model_scores_as_the_trained_one_and_each_image_alone(run, model):
    objective, batch = run.objective, BATCH
    if "anchoring" in objective.addons:  # a saved model's reference is the mean image
        mean_images = objective.addons["anchoring"].mean_image.expand_as(batch.images)
        batch = batch.with_draws(references=mean_images).with_shared(references_masked=torch.tensor(False))
        with objective.addons["anchoring"].during_pass(batch, objective.detector):
            trained = objective.detector(batch.images)
    else:
        trained = objective.detector(batch.images)

    together = model.network(batch.images)
    assert together.std() > 0.005
    torch.testing.assert_close(together, trained, atol=5e-4, rtol=1e-3)
    for row in (0, -1):
        torch.testing.assert_close(model.fast(batch.images[[row]])[0][0], together[row], atol=5e-4, rtol=1e-3)
    assert explain(model.network, batch.images[-1]).heat is not None


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_of_blank_images_gives_a_finite_step(run, label):
    batch = make_batch(labels=[label] * 4, step=FACTS.steps - 1)
    blank = torch.full_like(batch.images, label / 2)
    assert_finite_step(run.objective, replace(batch, images=blank, views=blank))


def test_steps_in_bfloat16(run, monkeypatch):
    monkeypatch.setattr(run.objective, "half_precision", torch.bfloat16)
    assert_finite_step(run.objective, make_batch(4, step=FACTS.steps - 1))


class HostReads(TorchDispatchMode):
    """Notes the operations that make a GPU wait: their result, or its shape, depends on a tensor's values."""

    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation is torch.ops.aten.index.Tensor:
            waits = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags)
        if waits:
            self.seen.add(str(operation))
        return operation(*args, **kwargs or {})


def test_a_pass_never_waits_for_the_device_and_can_be_repeated(run):
    objective = run.objective
    with HostReads() as reads:
        batch = objective.begin_step(BATCH, seed=0)
        with torch.no_grad():
            objective.loss(batch)
        objective.after_step(batch)
    assert reads.seen == set()

    with torch.no_grad():
        first = objective.loss(batch).total
        state = {name: value.clone() for name, value in objective.state_dict().items()}
        assert objective.loss(batch).total == first
    assert [name for name, value in objective.state_dict().items() if not value.equal(state[name])] == []


@pytest.mark.parametrize("name", TABLE_3)
def test_table_3_trains_with_fair(name):
    objective, optimizer = start(tiny_recipe(name, fair=True))
    anchored = name not in ("ucf", "pg-fdd")
    assert {"individual-fairness", "sam"} <= set(objective.addons)
    assert ("anchoring" in objective.addons) == anchored
    kernel = objective.detector.first_layer().weight.clone()
    for step in range(2):
        loss = take_step(objective, optimizer, BATCH, seed=2 * step)
        assert loss.total.isfinite()
    assert any("fairness" in term and term != "group-fairness" for term in loss.terms)
    assert not objective.detector.first_layer().weight.equal(kernel)
