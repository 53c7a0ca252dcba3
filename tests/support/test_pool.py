import os
import subprocess
import sys
import time
from itertools import count, islice

import pytest

from evenface.support.errors import EvenfaceError
from evenface.support.pool import AHEAD, ordered_map
from evenface.support.worker import Worker, WorkerLost


def test_results_keep_the_items_order_whichever_finishes_first():
    def late_if_small(number):
        time.sleep(0.02 if number < 2 else 0)
        return -number

    assert list(ordered_map(late_if_small, range(20), workers=3)) == [-n for n in range(20)]


def test_an_endless_input_is_read_only_a_little_ahead():
    items = count()
    assert list(islice(ordered_map(abs, items, workers=2), 5)) == [0, 1, 2, 3, 4]
    assert next(items) <= 5 + 2 * AHEAD


def test_an_error_comes_after_the_results_before_it():
    results = ordered_map(int, ["1", "two", "3"])
    assert next(results) == 1
    with pytest.raises(ValueError, match="two"):
        next(results)


def test_a_worker_survives_an_exception_and_reports_a_crash():
    worker = Worker()
    with pytest.raises(ValueError, match="two"):
        worker.call(int, "two")
    assert worker.call(print, "noise on standard output") is None
    assert worker.call(abs, -3) == 3
    with pytest.raises(WorkerLost):
        worker.call(os._exit, 1)
    assert not worker.alive


def test_a_busy_worker_ends_with_its_owner():
    script = (
        "import os, threading, time; from evenface.support.worker import Worker\n"
        "worker = Worker(); worker.call(abs, 1)\n"
        "threading.Timer(0.1, os._exit, [7]).start(); worker.call(time.sleep, 600)"
    )
    # The worker shares standard error, so this returns only when it too has gone.
    assert subprocess.run([sys.executable, "-c", script], stderr=subprocess.PIPE, timeout=60).returncode == 7


def test_an_address_of_no_known_kind_is_a_clear_error():
    with pytest.raises(EvenfaceError, match="No Dask scheduler answers at nonsense://127"):
        list(ordered_map(abs, [1], cluster="nonsense://127.0.0.1"))
