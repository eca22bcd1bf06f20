"""Devices, opened once for all tests. Each has its API's validation switched on."""

import glasm
import pytest

from shaderlift.runtime import open_device


@pytest.fixture(scope="session")
def device():
    """SPIR-V on Vulkan."""
    with open_device(validate=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def vulkan():
    """GLSL on Vulkan."""
    with open_device(target="glsl", validate=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def opengl():
    """GLSL on OpenGL."""
    with open_device(target="glsl", dialect="opengl", validate=True) as opened:
        yield opened


@pytest.fixture(params=["device", "vulkan", "opengl"], ids=["spirv", "glsl-vulkan", "glsl-opengl"])
def drawing(request):
    """Each device that can draw, in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def glasm_evaluator():
    return glasm.Evaluator()


@pytest.fixture(scope="session")
def interpreter():
    return open_device(target="interp")


@pytest.fixture(
    params=["device", "vulkan", "opengl", "glasm_evaluator", "interpreter"],
    ids=["spirv", "glsl-vulkan", "glsl-opengl", "glasm", "interp"],
)
def any_device(request):
    """Each target in turn. The GLASM evaluator runs only compute jobs that sample no texture."""
    return request.getfixturevalue(request.param)
