"""An instruction's constant details are bit fields of one integer, its `imm`.

Named values below are already shifted into place: `imm & SPACE == SHARED`, `SHARED | size_field(4)`.
"""

from typing import Final, NamedTuple

from mypy_extensions import i64

# Float arithmetic and conversions.
ROUNDING: Final = 3
NEAREST: Final = 0
DOWN: Final = 1
UP: Final = 2
ZERO: Final = 3
FTZ: Final = 1 << 2  # denormal operands and results count as zeros of the same sign
FMZ: Final = 1 << 3  # a product with a zero factor is +0, even if the other is infinite or NaN
HOST: Final = 1 << 4  # already lowered: rounding, denormals, fusing and range are the host's business

# Memory.
SPACE: Final = 7
GLOBAL: Final = 0  # a 64-bit guest address
GENERIC: Final = 1  # the same, or a window onto shared or local memory
DEVICE: Final = 2  # a 64-bit host address
BUFFER: Final = 3  # an offset in `Program.buffers[resource]`
SHARED: Final = 4
LOCAL: Final = 5
TALLY: Final = 6  # words of group memory that are not the guest's: a count, a lock, and a trip's number
TALLY_BYTES: Final = 16
SIZE_SHIFT: Final = 3
COHERENT: Final = 1 << 6  # must see, or be seen by, other groups
INDEXED: Final = 1 << 7  # the address counts accesses of this size, not bytes

# Atomics, on memory and on images.
OPERATION: Final = 31 << 8
ADD: Final = 0 << 8
SMIN: Final = 1 << 8
UMIN: Final = 2 << 8
SMAX: Final = 3 << 8
UMAX: Final = 4 << 8
AND: Final = 5 << 8
OR: Final = 6 << 8
XOR: Final = 7 << 8
EXCHANGE: Final = 8 << 8
COMPARE_EXCHANGE: Final = 9 << 8
INCREMENT: Final = 10 << 8  # old >= value ? 0 : old + 1
DECREMENT: Final = 11 << 8  # old == 0 or old > value ? value : old - 1
FLOAT_ADD: Final = 12 << 8  # on the bits of an f32 (flushing denormals) or f64
HALVES_ADD: Final = 13 << 8
HALVES_MIN: Final = 14 << 8
HALVES_MAX: Final = 15 << 8
FLOAT_MIN: Final = 16 << 8
FLOAT_MAX: Final = 17 << 8
FLOAT_COMPARE_EXCHANGE: Final = 18 << 8
SUBTRACT_FROM: Final = 19 << 8  # value - old
MASK_OR: Final = 20 << 8  # old & ~value | second value
WRAP: Final = 21 << 8  # old >= value ? old - value : old + second value

# Textures and images.
SHAPE: Final = 7
SHAPE_1D: Final = 0
SHAPE_1D_ARRAY: Final = 1
SHAPE_2D: Final = 2
SHAPE_2D_ARRAY: Final = 3
SHAPE_3D: Final = 4
SHAPE_BUFFER: Final = 5
SHAPE_CUBE: Final = 6
SHAPE_CUBE_ARRAY: Final = 7
SHAPE_NAMES: Final = ("1d", "1d_array", "2d", "2d_array", "3d", "buffer", "cube", "cube_array")
CHANNEL_SHIFT: Final = 3  # the one that a gather reads
BIAS: Final = 1 << 5  # the level operand is added to the computed level
SPARSE: Final = 1 << 6  # a RESIDENT instruction asks about this access
RAW: Final = 1 << 7  # an image's bits, unconverted, in the low end of the first elements
RAW_SIZE_SHIFT: Final = 13

RESOURCE_SHIFT: Final = 16  # index into the Program's buffers, textures or images

# Accesses through a buffer descriptor also have a size, an operation and COHERENT.
FORMATTED: Final = 1 << 7  # elements are converted, as the descriptor says
OWN_FORMAT: Final = 1 << 15  # or as the two fields below say
DATA_FORMAT_SHIFT: Final = 16
NUMBER_FORMAT_SHIFT: Final = 20

# Accesses through an image descriptor also have a channel and an operation.
PURPOSE: Final = 7
TO_SAMPLE: Final = 0
TO_GATHER: Final = 1
TO_FIND_LEVEL: Final = 2
TO_FETCH: Final = 3
TO_MEASURE: Final = 4
TO_STORE: Final = 5
TO_UPDATE: Final = 6
LAYERED: Final = 1 << 16
UNNORMALISED: Final = 1 << 17
GRADIENTS: Final = 1 << 18  # precede the coordinates
LEVEL: Final = 1 << 19  # follows them
LOWEST_LEVEL: Final = 1 << 20  # follows them
LEVEL_ZERO: Final = 1 << 21

# Barycentric weights.
SAMPLE_POINT: Final = 3
AT_SAMPLE: Final = 0
AT_CENTRE: Final = 1
AT_CENTROID: Final = 2
WITHHELD: Final = 3  # some other input that a host does not give
LINEAR: Final = 4
SECOND_WEIGHT: Final = 8

# Places in rings have a number below this.
OFF_CHIP: Final = 8

# Inputs and outputs.
COMPONENT: Final = 7
VARIABLE_SHIFT: Final = 3

# Derivatives.
ALONG_Y: Final = 1
FINE: Final = 2

# Fences.
SCOPE: Final = 3
GROUP_SCOPE: Final = 0
DEVICE_SCOPE: Final = 1
WAVE_SCOPE: Final = 2  # the lanes that come here also wait for each other


def size_field(size: i64) -> i64:
    """For an access of 1, 2, 4, 8 or 16 bytes."""
    return (4 if size == 16 else 3 if size == 8 else size >> 1) << SIZE_SHIFT


def size_log2(imm: i64) -> i64:
    return (imm >> SIZE_SHIFT) & 7


def resource_of(imm: i64) -> i64:
    return imm >> RESOURCE_SHIFT


def dimensions(shape: i64) -> i64:
    """Coordinates, not counting a layer."""
    return 1 if shape == SHAPE_BUFFER else min(1 + (shape >> 1), 3)


def is_array(shape: i64) -> bool:
    return shape & 1 != 0 and shape != SHAPE_BUFFER


def size_length(shape: i64) -> i64:
    """How many numbers give a texture's size. A cube has those of one face."""
    return (2 if shape >= SHAPE_CUBE else dimensions(shape)) + (1 if is_array(shape) else 0)


class Attribute(NamedTuple):
    """How the text form spells a field. One that is zero is left out."""

    name: str
    shift: int
    width: int
    spellings: tuple[str, ...] = ()


def _bits(name: str, mask: int, spellings: str = "") -> Attribute:
    return Attribute(name, (mask & -mask).bit_length() - 1, mask.bit_count(), tuple(spellings.split()))


_SIZES = "1 2 4 8 16"
_SIZE = _bits("size", 7 << SIZE_SHIFT, _SIZES)
_COHERENT = _bits("coherent", COHERENT)
_OPERATION = _bits(
    "operation",
    OPERATION,
    "add smin umin smax umax and or xor exchange compare_exchange increment decrement"
    " float_add halves_add halves_min halves_max"
    " float_min float_max float_compare_exchange subtract_from mask_or wrap",
)
_RESOURCE = Attribute("resource", RESOURCE_SHIFT, 16)
_SHAPE = _bits("shape", SHAPE, " ".join(SHAPE_NAMES))
_CHANNEL = Attribute("channel", CHANNEL_SHIFT, 2)
_SPARSE = _bits("sparse", SPARSE)

OF_FLOATS: Final = (
    _bits("round", ROUNDING, "nearest down up zero"),
    _bits("ftz", FTZ),
    _bits("fmz", FMZ),
    _bits("host", HOST),
)
OF_MEMORY: Final = (
    _bits("space", SPACE, "global generic device buffer shared local tally"),
    _SIZE,
    _COHERENT,
    _OPERATION,
    _bits("indexed", INDEXED),
    _RESOURCE,
)
OF_TEXTURES: Final = (_SHAPE, _CHANNEL, _bits("bias", BIAS), _SPARSE, _RESOURCE)
OF_IMAGES: Final = (
    _SHAPE,
    _SPARSE,
    _bits("raw", RAW),
    _OPERATION,
    _bits("size", 7 << RAW_SIZE_SHIFT, _SIZES),
    _RESOURCE,
)
OF_DESCRIBED_BUFFERS: Final = (
    _SIZE,
    _COHERENT,
    _OPERATION,
    _bits("formatted", FORMATTED),
    _bits("own_format", OWN_FORMAT),
    Attribute("data_format", DATA_FORMAT_SHIFT, 4),
    Attribute("number_format", NUMBER_FORMAT_SHIFT, 3),
)
OF_DESCRIBED_IMAGES: Final = (
    _bits("to", PURPOSE, "sample gather find_level fetch measure store update"),
    _CHANNEL,
    _OPERATION,
    _bits("layered", LAYERED),
    _bits("unnormalised", UNNORMALISED),
    _bits("gradients", GRADIENTS),
    _bits("level", LEVEL),
    _bits("lowest_level", LOWEST_LEVEL),
    _bits("level_zero", LEVEL_ZERO),
)
OF_WEIGHTS: Final = (
    _bits("at", SAMPLE_POINT, "sample centre centroid withheld"),
    _bits("linear", LINEAR),
    _bits("second", SECOND_WEIGHT),
)
OF_RING_PLACES: Final = (_bits("number", OFF_CHIP - 1), _bits("off_chip", OFF_CHIP))
OF_DERIVATIVES: Final = (_bits("along", ALONG_Y, "x y"), _bits("fine", FINE))
OF_FENCES: Final = (_bits("scope", SCOPE, "group device wave"),)
