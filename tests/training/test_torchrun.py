"""Two processes on loopback, started as torchrun starts them."""

import json
import os
import socket
import subprocess
import sys

from helpers.runs import SMALL, assert_same_model

from evenface.model.model import Model

# Trains an unbroken run, then one in which both processes die, without any clean-up, while saving at step 4.
WORKER = """
import hashlib, os, sys
import evenface
from evenface.training.step import Stepper

manifest, folder, *settings = sys.argv[1:]
take_step = Stepper.__call__

def step(self, batch, done):
    take_step(self, batch, done)
    weights = b"".join(p.detach().numpy().tobytes() for p in self.parameters.values())
    print(hashlib.sha256(weights).hexdigest(), float(batch.images.float().mean()), flush=True)
    if done == 3 and doomed:
        os.fsync = lambda _: os._exit(9)

Stepper.__call__ = step
first_launch, doomed = not os.path.exists(folder + "/broken"), False
if first_launch:
    evenface.train("fair", manifest, folder + "/unbroken", settings)
    doomed = True
evenface.train("fair", manifest, folder + "/broken", settings)
"""


def launch(manifest, folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shared = os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    if sys.platform == "linux":
        shared["GLOO_SOCKET_IFNAME"] = "lo"
    command = [sys.executable, "-c", WORKER, manifest, folder, *SMALL, "addons.restyling=true"]
    workers = [
        subprocess.Popen(command, env=shared | {"RANK": rank, "LOCAL_RANK": rank}, stdout=subprocess.PIPE, text=True)
        for rank in "01"
    ]
    try:
        lines = [worker.communicate(timeout=240)[0].splitlines() for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    return [worker.returncode for worker in workers], [[line.split() for line in own] for own in lines]


def test_two_processes_keep_equal_weights_and_resume_after_a_kill(manifest, tmp_path):
    statuses, (first, second) = launch(manifest, tmp_path)
    assert statuses[0] == 9
    for (weights, pictures), (other_weights, other_pictures) in zip(first[:6], second[:6], strict=True):
        assert weights == other_weights and pictures != other_pictures

    statuses, (first, _) = launch(manifest, tmp_path)
    assert statuses == [0, 0] and len(first) == 4
    assert_same_model(tmp_path / "unbroken", tmp_path / "broken")
    log = [json.loads(line) for line in (tmp_path / "broken/metrics.jsonl").read_text().splitlines()]
    assert [entry["step"] for entry in log] == [2, 4, 6]
    assert log[-1]["val_faces"] == 3 * 3 * 2  # people, videos, frames
    assert len(Model.open(tmp_path / "broken").calibration) == 3
