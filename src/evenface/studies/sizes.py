"""Each row's parameters and arithmetic, which need neither data nor training."""

import torch
from torch.utils.flop_counter import FlopCounterMode

from evenface.addons.assembly import build_detector
from evenface.detectors.base import Build
from evenface.recipes.loading import load_recipe
from evenface.recipes.settings import Recipe
from evenface.studies.detection import changed_settings
from evenface.studies.passes import Bench
from evenface.studies.plan import Grid, Plan
from evenface.studies.sheet import Cell, Column, Quantity, Sheet

QUANTITIES = {
    "parameters": Quantity("Parameters, M", 3, 1e-6),
    "flops": Quantity("Multiply-adds, G", 2, 1e-9),
    "size": Quantity("Parameters, MiB", 2, 2**-20),
    "image_size": Quantity("Input, px", 0),
}


def network_size(recipe: Recipe) -> dict[str, float]:
    with torch.device("meta"), torch.no_grad():
        network = build_detector(Build(load_recipe(recipe, {"pretrained": False}), loading=True)).eval()
        with FlopCounterMode(display=False) as counter:
            network(torch.empty(1, 3, recipe.image_size, recipe.image_size))
    count = sum(p.numel() for name, p in network.named_parameters() if name.split(".")[0] not in network.training_only)
    # Torch counts a multiplication and its addition as two, and papers as one.
    flops = counter.get_total_flops() / 2
    return {"parameters": count, "flops": flops, "size": 4 * count, "image_size": recipe.image_size}


def size_sheet(plan: Plan, grid: Grid, _bench: Bench) -> Sheet:
    sizes = {line.label: network_size(plan.recipe(line.row)) for line in grid.lines}
    lines = {label: [Cell([size[key] * q.scale]) for key, q in QUANTITIES.items()] for label, size in sizes.items()}
    protocol = ["The network at inference, on one image. Convolutions and matrix products are counted."]
    columns = [Column("", key, quantity) for key, quantity in QUANTITIES.items()]
    sheet = Sheet(grid.name, grid.table.title, columns, lines, protocol + changed_settings(plan))
    if grid.published:
        sheet.add_published(grid.published, [""], list(QUANTITIES), ["settings were changed"] * bool(plan.overrides))
    return sheet
