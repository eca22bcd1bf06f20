"""The closed sets of names that the public data uses. They are strings, so they are stored as they read."""

from typing import Literal

Arch = Literal["maxwell", "gcn"]
Api = Literal["nvn", "deko3d"]
Stage = Literal["vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute"]
Target = Literal["spirv", "glsl", "glasm", "ir"]
Dialect = Literal["vulkan", "opengl"]
FloatMode = Literal["exact", "fast"]
NumberType = Literal["float", "uint", "sint"]
TextureType = Literal["1d", "2d", "3d", "cube", "1d_array", "2d_array", "cube_array", "buffer"]
Primitive = Literal["points", "lines", "lines_adjacency", "triangles", "triangles_adjacency"]
PrimitiveList = Literal["rectangles", "quads"]
Domain = Literal["triangles", "quads", "isolines"]
Spacing = Literal["equal", "fractional_odd", "fractional_even"]
Interpolation = Literal["smooth", "flat", "noperspective"]
Carried = Literal["routing", "clip_distances", "weights", "linear_weights", "vertex0", "vertex1", "vertex2"]
Comparison = Literal["never", "less", "equal", "lequal", "greater", "notequal", "gequal", "always"]

STAGE_SUFFIXES: dict[Stage, str] = {
    "vertex": "vert",
    "tess_control": "tesc",
    "tess_eval": "tese",
    "geometry": "geom",
    "fragment": "frag",
    "compute": "comp",
}
"""As glslang spells them in file names."""
