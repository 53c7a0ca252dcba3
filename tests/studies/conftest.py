import pytest
from helpers.studies import public_datasets


@pytest.fixture(scope="session")
def public(tmp_path_factory):
    return public_datasets(tmp_path_factory.mktemp("public"))


@pytest.fixture(scope="session")
def shared_out(tmp_path_factory):
    """One folder for many studies, so that they share their runs."""
    return tmp_path_factory.mktemp("studies")
