"""Devices, opened once for all tests. Mesa's have their API's validation switched on."""

import glasm
import pytest

from shaderlift.runtime import open_device

# Fixtures, by the name that a test's id gives them.
_DRIVERS = {"spirv": "device", "glsl-vulkan": "vulkan", "glsl-opengl": "opengl"}
_MODELS = {"glasm": "glasm_evaluator", "interp": "interpreter"}


def pytest_addoption(parser):
    parser.addoption("--nvidia", metavar="NAME", help="run on this GPU, and give its driver GLASM too")


def pytest_generate_tests(metafunc):
    drivers = _DRIVERS | ({"glasm-driver": "glasm_driver"} if metafunc.config.option.nvidia else {})
    for name, devices in ("drawing", drivers), ("any_device", drivers | _MODELS):
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, devices.values(), ids=devices, indirect=True)


def _opened(request, **options):
    gpu = request.config.option.nvidia
    with open_device(gpu, validate=not gpu, **options) as opened:
        yield opened


@pytest.fixture(scope="session")
def device(request):
    """SPIR-V on Vulkan."""
    yield from _opened(request)


@pytest.fixture(scope="session")
def vulkan(request):
    """GLSL on Vulkan."""
    yield from _opened(request, target="glsl")


@pytest.fixture(scope="session")
def opengl(request):
    """GLSL on OpenGL."""
    yield from _opened(request, target="glsl", dialect="opengl")


@pytest.fixture(scope="session")
def glasm_driver(request):
    yield from _opened(request, target="glasm")


@pytest.fixture(scope="session")
def glasm_evaluator():
    return glasm.Evaluator()


@pytest.fixture(scope="session")
def interpreter():
    return open_device(target="interp")


@pytest.fixture
def drawing(request):
    """Each device that can draw, in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def any_device(request):
    """Each target in turn. The GLASM evaluator runs only compute jobs that sample no texture."""
    return request.getfixturevalue(request.param)
