import pytest

from shaderlift.runtime import open_device


@pytest.fixture(scope="session")
def vulkan():
    with open_device(target="glsl", validate=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def opengl():
    with open_device(target="glsl", dialect="opengl", validate=True) as opened:
        yield opened


@pytest.fixture(params=["vulkan", "opengl"])
def device(request):
    return request.getfixturevalue(request.param)
