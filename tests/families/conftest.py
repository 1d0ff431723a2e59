import pytest

from tests.families.helpers import run_here


@pytest.fixture
def run(tmp_path):
    """Runs a campaign in this process, with idm unless told otherwise."""
    return lambda out="store", **options: run_here(**{"driver": "idm", "out": tmp_path / out} | options)
