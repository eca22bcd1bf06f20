import pytest

from shaderlift.runtime import open_device


@pytest.fixture(scope="session")
def device():
    with open_device(validate=True) as opened:
        yield opened
