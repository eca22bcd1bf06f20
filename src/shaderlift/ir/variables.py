"""A shader's inputs and outputs. A slot names one component of one variable."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir.attributes import COMPONENT, VARIABLE_SHIFT, Attribute
from shaderlift.ir.types import BOOL, F32, U32

NAMES: Final[list[str]] = []
TYPES: Final[list[int]] = []
LENGTHS: Final[list[int]] = []


def _declare(name: str, type: int, length: int = 1) -> i64:
    NAMES.append(name)
    TYPES.append(type)
    LENGTHS.append(length)
    return len(NAMES) - 1


def _declare_locations(prefix: str) -> i64:
    for location in range(LOCATIONS):
        _declare(f"{prefix}{location}", F32, 4)
    return len(NAMES) - LOCATIONS


LOCATIONS: Final = 32

# User-defined variables carry bits as F32, whatever type the pipeline gives them.
# A fragment shader's outputs at these locations are its colour targets.
GENERIC: Final[i64] = _declare_locations("location")
PATCH: Final[i64] = _declare_locations("patch")

POSITION: Final[i64] = _declare("position", F32, 4)
POINT_SIZE: Final[i64] = _declare("point_size", F32)
CLIP_DISTANCE: Final[i64] = _declare("clip_distance", F32, 8)
LAYER: Final[i64] = _declare("layer", U32)
VIEWPORT: Final[i64] = _declare("viewport", U32)
VIEWPORT_MASK: Final[i64] = _declare("viewport_mask", U32)
PRIMITIVE: Final[i64] = _declare("primitive", U32)

VERTEX: Final[i64] = _declare("vertex", U32)  # with the base vertex
INSTANCE: Final[i64] = _declare("instance", U32)  # without the base instance

INVOCATION: Final[i64] = _declare("invocation", U32)
PATCH_VERTICES: Final[i64] = _declare("patch_vertices", U32)
TESS_COORD: Final[i64] = _declare("tess_coord", F32, 3)
TESS_OUTER: Final[i64] = _declare("tess_outer", F32, 4)
TESS_INNER: Final[i64] = _declare("tess_inner", F32, 2)

FRAG_COORD: Final[i64] = _declare("frag_coord", F32, 4)  # w is 1 / clip w
POINT_COORD: Final[i64] = _declare("point_coord", F32, 2)
FRONT_FACING: Final[i64] = _declare("front_facing", BOOL)
SAMPLE: Final[i64] = _declare("sample", U32)
SAMPLE_POSITION: Final[i64] = _declare("sample_position", F32, 2)
SAMPLE_MASK: Final[i64] = _declare("sample_mask", U32)
# The weights of the second and third vertex: with perspective, then without. `lower_interface` removes it.
BARYCENTRIC: Final[i64] = _declare("barycentric", F32, 4)
DEPTH: Final[i64] = _declare("depth", F32)

LOCAL_ID: Final[i64] = _declare("local_id", U32, 3)
LOCAL_INDEX: Final[i64] = _declare("local_index", U32)
GROUP_ID: Final[i64] = _declare("group_id", U32, 3)
GROUP_SIZE: Final[i64] = _declare("group_size", U32, 3)
HOST_LANE: Final[i64] = _declare("host_lane", U32)  # the invocation's number in the host's subgroup

COUNT: Final[i64] = len(NAMES)
ATTRIBUTES: Final = (Attribute("variable", VARIABLE_SHIFT, 7, tuple(NAMES)), Attribute("component", 0, 3))


def slot(variable: i64, component: i64 = 0) -> i64:
    return variable << VARIABLE_SHIFT | component


def variable_of(slot: i64) -> i64:
    return slot >> VARIABLE_SHIFT


def component_of(slot: i64) -> i64:
    return slot & COMPONENT


def is_builtin(variable: i64) -> bool:
    return variable >= POSITION


def is_array(variable: i64) -> bool:
    """Whether hosts declare it as an array, and not as a vector."""
    return variable in (CLIP_DISTANCE, VIEWPORT_MASK, TESS_OUTER, TESS_INNER, SAMPLE_MASK)


def is_per_vertex(variable: i64) -> bool:
    """Whether each vertex of a patch or primitive has its own."""
    return variable < PATCH or (variable >= POSITION and variable <= CLIP_DISTANCE)


def is_per_patch(variable: i64) -> bool:
    return (variable >= PATCH and variable < POSITION) or variable in (TESS_OUTER, TESS_INNER)
