"""Settings and fixtures that every test folder shares."""

import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

# Tests run side by side, and threads that outnumber the cores slow torch many times over.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["EVENFACE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a command line in this process."""
    from evenface.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Finished(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The file of a quick, untrained model with 999 calibration faces."""
    from helpers.models import save_untrained

    return save_untrained(tmp_path_factory.mktemp("model") / "tiny.safetensors")
