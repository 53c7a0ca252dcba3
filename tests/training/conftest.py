import pytest
from helpers.datasets import prepared_manifest


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    return prepared_manifest(tmp_path_factory.mktemp("data"), people={"train": 4, "val": 3, "test": 1})
