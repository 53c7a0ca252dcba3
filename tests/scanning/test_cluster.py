import subprocess
import sys

import pytest
from distributed import LocalCluster

import evenface
from evenface.api.scan import scanning


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(keen_model, samples, monkeypatch):
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=0, threads_per_worker=2, processes=False, scheduler_kwargs={"dashboard": False}, **loopback
    ) as cluster:
        options = ["--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
        options += ["--dashboard-address=127.0.0.1:0"]
        doomed = subprocess.Popen([sys.executable, "-m", "dask", "worker", cluster.scheduler_address, *options])
        try:
            monkeypatch.chdir(samples)  # the worker stays where it was
            files = ["forged.png", "genuine.png", "broken.jpg", "clip.mp4"] * 6
            with scanning(files, model=keen_model, cluster=cluster.scheduler_address) as run:
                results = [next(run.results)]
                doomed.kill()
                cluster.scale(1)
                results += run.results
        finally:
            doomed.kill()
            doomed.wait()
    expected = evenface.scan(files[:4], model=keen_model) * 6
    assert [(r.path, r.outcome) for r in results] == [(r.path, r.outcome) for r in expected]
    assert [r.score for r in results] == pytest.approx([r.score for r in expected], abs=0.01)
