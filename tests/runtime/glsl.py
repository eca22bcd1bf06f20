"""Stand-ins for the compiler's output, so that the runner is tested without it."""

from shaderlift import Output
from shaderlift.model import Reflection

PREAMBLE = """#version 450
#ifndef VULKAN
#define gl_VertexIndex gl_VertexID
#endif
"""


def glsl(stage, source, **reflection):
    if stage == "compute" and "local_size" not in source:
        source += "\nlayout(local_size_x = 1) in;"
    return Output(PREAMBLE + source, Reflection(arch="maxwell", stage=stage, target="glsl", **reflection))
