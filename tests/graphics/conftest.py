import pytest


@pytest.fixture(params=["device", "vulkan", "opengl"], ids=["spirv", "glsl-vulkan", "glsl-opengl"])
def drawing(request):
    """Each device that can draw, in turn."""
    return request.getfixturevalue(request.param)
