import pytest


@pytest.fixture(params=["vulkan", "opengl"])
def device(request):
    """These tests are written in GLSL."""
    return request.getfixturevalue(request.param)
