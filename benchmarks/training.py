"""A recipe's training step and inference, tuned against plain, on whichever device is best.

    python benchmarks/training.py RECIPE [key=value ...] [--steps 20] [--device D]

Plain is the same losses in eager float32, in the default memory layout, with torch's default optimiser and
allocator. Its losses are already batched, so the ratio leaves out what per-image loops would cost. Weights and
pictures are random; for throughput from files, read `images_per_second` in a real run's metrics.jsonl.
"""

import argparse
import time

import torch

from evenface.addons.assembly import build_objective
from evenface.data.batch import Batch
from evenface.detectors.base import Build
from evenface.model.fast import FastNetwork
from evenface.model.hardware import can_compile
from evenface.model.weights import restore, snapshot
from evenface.recipes.loading import load_recipe
from evenface.training.processes import join_processes
from evenface.training.step import Stepper

LONG_RUN = 100_000


def random_batch(recipe, device):
    rows = torch.arange(recipe.batch_size)
    labels = (rows >= len(rows) // 2).long()
    images = torch.rand(len(rows), 3, recipe.image_size, recipe.image_size)
    batch = Batch(images, labels, labels.float(), labels, labels, 0 * rows, 0 * rows, rows)
    return batch.with_shared(step=torch.tensor(0)).to(device)


def rate(work, batch, repeats):
    """Images a second, after the calls that compile and record."""
    device = batch.images.device
    for _ in range(1 if device.type == "cpu" else 5):
        work()
    torch.get_device_module(device).synchronize()
    started = time.perf_counter()
    for _ in range(repeats):
        work()
    torch.get_device_module(device).synchronize()
    return repeats * len(batch) / (time.perf_counter() - started)


def plain_step(objective, optimiser, batch):
    batch = objective.begin_step(batch, 0)
    gradients = objective.gradients(batch)
    for name, parameter in objective.trainable().items():
        parameter.grad = gradients[name]
    optimiser.step()
    objective.after_step(batch)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recipe")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--device")
    arguments = parser.parse_args()
    recipe = load_recipe(arguments.recipe, ["pretrained=false", *arguments.overrides])
    processes = join_processes(arguments.device)
    device, batch = processes.device, random_batch(recipe, processes.device)

    # Plain goes first: tuning changes the allocator for the whole process.
    plain = build_objective(Build(recipe)).to(device).train()
    optimiser = (torch.optim.SGD if recipe.optimizer == "sgd" else torch.optim.Adam)(plain.parameters(), recipe.lr)
    plain_training = rate(lambda: plain_step(plain, optimiser, batch), batch, arguments.steps)
    contents = snapshot(plain, recipe)
    with torch.no_grad():
        network = restore(contents).to(device)
        plain_inference = rate(lambda: network(batch.images), batch, arguments.steps)

    stepper = Stepper(build_objective(Build(recipe)), recipe, LONG_RUN, processes)
    training = rate(lambda: stepper(batch, 0), batch, arguments.steps)
    fast = FastNetwork(restore(contents), device, "auto", len(batch))
    if can_compile(device):
        fast.compile()
    with torch.inference_mode():
        images = batch.images.contiguous(memory_format=torch.channels_last)
        inference = rate(lambda: fast(images), batch, arguments.steps)

    print(f"{arguments.recipe} on {recipe.backbone}, {recipe.image_size} px, batch {len(batch)}, {device}")
    for job, tuned, slow in (("training", training, plain_training), ("inference", inference, plain_inference)):
        print(f"  {job:10} {tuned:9.2f} images/s, plain {slow:9.2f}: {tuned / slow:.2f} times as fast")


if __name__ == "__main__":
    main()
