"""The opcode table. A row gives an opcode's types, effects, attributes and, if it has one, its value on
constants; building, folding, verifying and printing all derive from it.

A signature lists the operands' types, then the result's. A type is a name from `types`, or:

    I  u32 or u64     F  f32 or f64     L  bool, u32 or u64     T  any type
    i  f  t           the same classes, but free of each other, and chosen by the caller as a result

All capitals in one signature stand for the same type. `?` marks an operand that may be NONE, and `...`
any number of them.
"""

from collections.abc import Callable
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from shaderlift.ir import attributes, floats, types, variables
from shaderlift.ir.attributes import Attribute
from shaderlift.ir.wrapping import to_signed

# Effects. An opcode with neither is pure: equal instructions share one value.
READS: Final = 1  # depends on memory, or on which lanes run it: it stays in place, but may be removed
WRITES: Final = 2  # must be kept
COMMUTES: Final = 4  # in its first two operands

# Families, by which a pass finds its instructions, or sees at once that there are none.
MEMORY: Final = 1 << 3
FLOAT_MODES: Final = 1 << 4  # rounding or denormals may matter
WAVE: Final = 1 << 5
SAMPLED: Final = 1 << 6
STORAGE_IMAGE: Final = 1 << 7
INTERFACE: Final = 1 << 8
FRAGMENT: Final = 1 << 9
CONSTANTS: Final = 1 << 10  # loads from a bank
MASKS: Final = 1 << 11
JUMPS: Final = 1 << 12
ORDERING: Final = 1 << 13
LANES: Final = 1 << 14  # accesses to one lane of a register
DESCRIBED: Final = 1 << 15  # accesses through GCN's descriptors
WEIGHTS: Final = 1 << 16
COVERAGE: Final = 1 << 17
RINGS: Final = 1 << 18


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Constants:
    """The operands of an instruction that is being folded, as unsigned bit patterns."""

    def __init__(self, a: int, b: int, c: int, d: int, width: int, result_width: int, imm: int) -> None:
        self.a = a
        self.b = b
        self.c = c
        self.d = d
        self.width = width  # of the first operand
        self.result_width = result_width
        self.imm = imm

    def signed(self, bits: int) -> int:
        return to_signed(bits, self.width)

    def float(self, bits: int) -> float:
        return floats.to_python(bits, self.width)


Fold = Callable[[Constants], int]


@final
class Opcode:
    def __init__(
        self, name: str, signature: str, flags: i64, fold: Fold | None, fields: tuple[Attribute, ...]
    ) -> None:
        operands, result = signature.split("->")
        self.name = name
        self.operands = operands.split()
        self.result = result.strip()
        self.flags = flags
        self.fold = fold
        self.attributes = fields
        self.arity: i64 = len(self.operands)
        # The result's type is fixed, or that of one operand, or else (both -1) the caller's choice.
        self.result_type: i64 = types.NAMES.index(self.result) if self.result in types.NAMES else -1
        tied = self.result.isupper() and self.result in self.operands
        self.result_like: i64 = self.operands.index(self.result) if tied else -1


TABLE: Final[list[Opcode]] = []


def _row(
    name: str, signature: str, flags: i64 = 0, fold: Fold | None = None, fields: tuple[Attribute, ...] = ()
) -> i64:
    TABLE.append(Opcode(name, signature, flags, fold, fields))
    return len(TABLE) - 1


def _float(name: str, signature: str, fold: Fold, flags: i64 = 0) -> i64:
    return _row(name, signature, flags | FLOAT_MODES, fold, attributes.OF_FLOATS)


def _field(k: Constants) -> int:
    return (k.a >> min(k.b, 32)) & ((1 << min(k.c, 32)) - 1)


def _insert(k: Constants) -> int:
    offset = min(k.c, 32)
    mask = ((1 << min(k.d, 32)) - 1) << offset
    return k.a & ~mask | (k.b << offset) & mask


def _to_unsigned(k: Constants) -> int:
    return floats.to_integer(k.a, k.width, 0, (1 << k.result_width) - 1)


def _to_signed(k: Constants) -> int:
    limit = 1 << (k.result_width - 1)
    return floats.to_integer(k.a, k.width, -limit, limit - 1)


def _pack_halves(k: Constants) -> int:
    return floats.convert(k.a, 32, 16, k.imm) | floats.convert(k.b, 32, 16, k.imm) << 16


# Values that lie in no block. A constant's bits are its imm, and so is the value that replaced an alias.
NOTHING: Final[i64] = _row("nothing", "-> void")
CONSTANT: Final[i64] = _row("constant", "-> t")
UNDEFINED: Final[i64] = _row("undefined", "-> t")  # garbage: any one value, never poison
ALIAS: Final[i64] = _row("alias", "-> t")

PHI: Final[i64] = _row("phi", "T... -> T", READS)
# Something that the guest computes in a way that is not known. Only a shader that uses it is refused.
UNKNOWN: Final[i64] = _row("unknown", "-> t", READS)
SELECT: Final[i64] = _row("select", "bool T T -> T", 0, lambda k: k.b if k.a else k.c)
BITCAST: Final[i64] = _row("bitcast", "t -> t", 0, lambda k: k.a)
PACK: Final[i64] = _row("pack", "u32 u32 -> t", 0, lambda k: k.a | k.b << 32)  # low, high; to u64 or f64
LOW: Final[i64] = _row("low", "t -> u32", 0, lambda k: k.a)
HIGH: Final[i64] = _row("high", "t -> u32", 0, lambda k: k.a >> 32)
VECTOR: Final[i64] = _row("vector", "T T T? T? -> t")
EXTRACT: Final[i64] = _row("extract", "t -> t", fields=(Attribute("element", 0, 2),))

# Integers. A shift by the width or more, or a bit field that passes bit 31, gives garbage.
IADD: Final[i64] = _row("iadd", "I I -> I", COMMUTES, lambda k: k.a + k.b)
ISUB: Final[i64] = _row("isub", "I I -> I", 0, lambda k: k.a - k.b)
INEG: Final[i64] = _row("ineg", "I -> I", 0, lambda k: -k.a)
IABS: Final[i64] = _row("iabs", "I -> I", 0, lambda k: abs(k.signed(k.a)))
IMUL: Final[i64] = _row("imul", "I I -> I", COMMUTES, lambda k: k.a * k.b)
UMUL_HIGH: Final[i64] = _row("umul_high", "u32 u32 -> u32", COMMUTES, lambda k: k.a * k.b >> 32)
SMUL_HIGH: Final[i64] = _row(
    "smul_high", "u32 u32 -> u32", COMMUTES, lambda k: k.signed(k.a) * k.signed(k.b) >> 32
)
UMIN: Final[i64] = _row("umin", "I I -> I", COMMUTES, lambda k: min(k.a, k.b))
UMAX: Final[i64] = _row("umax", "I I -> I", COMMUTES, lambda k: max(k.a, k.b))
SMIN: Final[i64] = _row("smin", "I I -> I", COMMUTES, lambda k: min(k.signed(k.a), k.signed(k.b)))
SMAX: Final[i64] = _row("smax", "I I -> I", COMMUTES, lambda k: max(k.signed(k.a), k.signed(k.b)))
AND: Final[i64] = _row("and", "L L -> L", COMMUTES, lambda k: k.a & k.b)
OR: Final[i64] = _row("or", "L L -> L", COMMUTES, lambda k: k.a | k.b)
XOR: Final[i64] = _row("xor", "L L -> L", COMMUTES, lambda k: k.a ^ k.b)
NOT: Final[i64] = _row("not", "L -> L", 0, lambda k: ~k.a)
SHL: Final[i64] = _row("shl", "I u32 -> I", 0, lambda k: k.a << (k.b % k.width))
SHR: Final[i64] = _row("shr", "I u32 -> I", 0, lambda k: k.a >> (k.b % k.width))
SAR: Final[i64] = _row("sar", "I u32 -> I", 0, lambda k: k.signed(k.a) >> (k.b % k.width))
UBFE: Final[i64] = _row("ubfe", "u32 u32 u32 -> u32", 0, _field)  # value, offset, count; no bits give 0
SBFE: Final[i64] = _row("sbfe", "u32 u32 u32 -> u32", 0, lambda k: to_signed(_field(k), min(max(k.c, 1), 32)))
BFI: Final[i64] = _row("bfi", "u32 u32 u32 u32 -> u32", 0, _insert)  # base, inserted, offset, count
BIT_REVERSE: Final[i64] = _row("bit_reverse", "u32 -> u32", 0, lambda k: int(f"{k.a:032b}"[::-1], 2))
BIT_COUNT: Final[i64] = _row("bit_count", "u32 -> u32", 0, lambda k: k.a.bit_count())
FIND_MSB: Final[i64] = _row("find_msb", "u32 -> u32", 0, lambda k: k.a.bit_length() - 1)  # -1 for 0

IEQ: Final[i64] = _row("ieq", "I I -> bool", COMMUTES, lambda k: k.a == k.b)
INE: Final[i64] = _row("ine", "I I -> bool", COMMUTES, lambda k: k.a != k.b)
ULT: Final[i64] = _row("ult", "I I -> bool", 0, lambda k: k.a < k.b)
ULE: Final[i64] = _row("ule", "I I -> bool", 0, lambda k: k.a <= k.b)
SLT: Final[i64] = _row("slt", "I I -> bool", 0, lambda k: k.signed(k.a) < k.signed(k.b))
SLE: Final[i64] = _row("sle", "I I -> bool", 0, lambda k: k.signed(k.a) <= k.signed(k.b))

# Floats. `floats` defines each mode; the bits of a NaN result are not specified.
FADD: Final[i64] = _float("fadd", "F F -> F", lambda k: floats.add(k.a, k.b, k.width, k.imm), COMMUTES)
FMUL: Final[i64] = _float("fmul", "F F -> F", lambda k: floats.multiply(k.a, k.b, k.width, k.imm), COMMUTES)
FFMA: Final[i64] = _float("ffma", "F F F -> F", lambda k: floats.fma(k.a, k.b, k.c, k.width, k.imm), COMMUTES)
FMIN: Final[i64] = _float("fmin", "F F -> F", lambda k: floats.extreme(k.a, k.b, k.width, False), COMMUTES)
FMAX: Final[i64] = _float("fmax", "F F -> F", lambda k: floats.extreme(k.a, k.b, k.width, True), COMMUTES)
SATURATE: Final[i64] = _float("saturate", "F -> F", lambda k: floats.saturate(k.a, k.width))  # NaN gives 0
FLUSH: Final[i64] = _float("flush", "f32 -> f32", lambda k: floats.flush(k.a, 32))
FROUND: Final[i64] = _float("fround", "F -> F", lambda k: floats.round_to_integral(k.a, k.width, k.imm))
FNEG: Final[i64] = _row("fneg", "F -> F", FLOAT_MODES, lambda k: k.a ^ 1 << (k.width - 1))
FABS: Final[i64] = _row("fabs", "F -> F", FLOAT_MODES, lambda k: k.a & ~(1 << (k.width - 1)))

# Only FNE is true for NaN.
FEQ: Final[i64] = _row("feq", "F F -> bool", COMMUTES | FLOAT_MODES, lambda k: k.float(k.a) == k.float(k.b))
FNE: Final[i64] = _row("fne", "F F -> bool", COMMUTES | FLOAT_MODES, lambda k: k.float(k.a) != k.float(k.b))
FLT: Final[i64] = _row("flt", "F F -> bool", FLOAT_MODES, lambda k: k.float(k.a) < k.float(k.b))
FLE: Final[i64] = _row("fle", "F F -> bool", FLOAT_MODES, lambda k: k.float(k.a) <= k.float(k.b))
IS_NAN: Final[i64] = _row("is_nan", "F -> bool", 0, lambda k: k.float(k.a) != k.float(k.a))

# The hardware functions are as precise as the host makes them, so they are never folded.
RCP: Final[i64] = _row("rcp", "F -> F")
RSQ: Final[i64] = _row("rsq", "F -> F")
SQRT: Final[i64] = _row("sqrt", "F -> F")
EXP2: Final[i64] = _row("exp2", "f32 -> f32")
LOG2: Final[i64] = _row("log2", "f32 -> f32")
SIN: Final[i64] = _row("sin", "f32 -> f32")  # of radians
COS: Final[i64] = _row("cos", "f32 -> f32")

# Conversions. Those to integers truncate and saturate, and give 0 for NaN.
FCONVERT: Final[i64] = _float(
    "fconvert", "f -> f", lambda k: floats.convert(k.a, k.width, k.result_width, k.imm)
)
U2F: Final[i64] = _float("u2f", "i -> f", lambda k: floats.from_integer(k.a, k.result_width, k.imm))
S2F: Final[i64] = _float("s2f", "i -> f", lambda k: floats.from_integer(k.signed(k.a), k.result_width, k.imm))
F2U: Final[i64] = _float("f2u", "f -> i", _to_unsigned)
F2S: Final[i64] = _float("f2s", "f -> i", _to_signed)
# There is no half type: f32 holds every half, and every product of two, exactly.
PACK_HALVES: Final[i64] = _float("pack_halves", "f32 f32 -> u32", _pack_halves)
FROM_HALF: Final[i64] = _float("from_half", "u32 -> f32", lambda k: floats.convert(k.a & 0xFFFF, 16, 32, 0))

# Memory. An address is in bytes, and is rounded down to a multiple of the access's size. Its high word
# is given for the 64-bit spaces only. Accesses of 1 and 2 bytes carry a u32, extended with zeros; those
# of 8 and 16 bytes a vector of u32. Atomics carry u32 or u64, and give the old contents.
LOAD_CONSTANT: Final[i64] = _row("load_constant", "u32 -> t", CONSTANTS, fields=(Attribute("bank", 0, 16),))
LOAD: Final[i64] = _row("load", "u32 u32? -> t", READS | MEMORY, fields=attributes.OF_MEMORY)
STORE: Final[i64] = _row("store", "u32 u32? t -> void", WRITES | MEMORY, fields=attributes.OF_MEMORY)
# address, high word, value, a second value such as the one that compare_exchange expects
ATOMIC: Final[i64] = _row("atomic", "u32 u32? I I? -> I", WRITES | MEMORY, fields=attributes.OF_MEMORY)
BARRIER: Final[i64] = _row("barrier", "-> void", WRITES)  # also orders the group's memory and patch outputs
FENCE: Final[i64] = _row("fence", "-> void", WRITES | ORDERING, fields=attributes.OF_FENCES)
CLOCK: Final[i64] = _row("clock", "-> u32x2", READS)

# A register as a row of scalars. The lane is below the wave's size; like the value that is written,
# it is the same in all lanes, and so is the result of a read. `lower_lanes` removes both.
READ_LANE: Final[i64] = _row("read_lane", "u32 u32 -> u32", READS | LANES)  # register, lane
WRITE_LANE: Final[i64] = _row("write_lane", "u32 u32 u32 -> u32", LANES)  # register, lane, value
# A jump's computed target, and the one that the graph has for it. `check_jumps` removes these.
EXPECT_JUMP: Final[i64] = _row(
    "expect_jump", "u64 u64 -> void", WRITES | JUMPS, fields=(Attribute("return", 0, 1),)
)

# The guest's wave. `fit_wave` turns these into the host's operations below them.
LANE: Final[i64] = _row("lane", "-> u32", WAVE)
BALLOT: Final[i64] = _row("ballot", "bool -> i", READS | WAVE)
LANE_BIT: Final[i64] = _row("lane_bit", "u64 -> bool", WAVE | MASKS)  # the inverse of a ballot
# Whether a mask has a bit set, where the lanes whose bit is clear are switched off.
ANY_ACTIVE: Final[i64] = _row("any_active", "u64 -> bool", WAVE | MASKS, lambda k: k.a != 0)
EXPECT_UNIFORM: Final[i64] = _row("expect_uniform", "bool -> void", WRITES | MASKS)  # within `lower_masks`
SHUFFLE: Final[i64] = _row("shuffle", "u32 u32 -> u32", READS | WAVE)  # value, source lane
HOST_BALLOT: Final[i64] = _row("host_ballot", "bool -> u32x4", READS)
HOST_SHUFFLE: Final[i64] = _row("host_shuffle", "u32 u32 -> u32", READS)

# Inputs and outputs; imm is a slot. The optional operand is the vertex, in stages that have several.
# Until `lower_interface`, a fragment shader may name one of its primitive's, by a constant.
# A tessellation control shader sets only its own vertex's outputs. SET_OUTPUT may have a condition,
# which `lower_interface` turns into a branch.
INPUT: Final[i64] = _row("input", "u32? -> t", INTERFACE, fields=variables.ATTRIBUTES)
OUTPUT: Final[i64] = _row("output", "u32? -> t", READS | INTERFACE, fields=variables.ATTRIBUTES)
SET_OUTPUT: Final[i64] = _row(
    "set_output", "t bool? -> void", WRITES | INTERFACE, fields=variables.ATTRIBUTES
)
AT_CENTROID: Final[i64] = _row("at_centroid", "-> f32", INTERFACE, fields=variables.ATTRIBUTES)
AT_OFFSET: Final[i64] = _row("at_offset", "f32x2 -> f32", READS | INTERFACE, fields=variables.ATTRIBUTES)
EMIT_VERTEX: Final[i64] = _row(
    "emit_vertex", "-> void", WRITES | INTERFACE, fields=(Attribute("stream", 0, 2),)
)
END_PRIMITIVE: Final[i64] = _row("end_primitive", "-> void", WRITES, fields=(Attribute("stream", 0, 2),))

DERIVATIVE: Final[i64] = _row("derivative", "f32 -> f32", READS | FRAGMENT, fields=attributes.OF_DERIVATIVES)
DEMOTE: Final[i64] = _row("demote", "-> void", WRITES | FRAGMENT)
# Until `settle_coverage`.
DEMOTE_UNLESS: Final[i64] = _row("demote_unless", "bool -> void", WRITES | COVERAGE)
IS_HELPER: Final[i64] = _row("is_helper", "-> bool", READS | FRAGMENT | COVERAGE)
KILL: Final[i64] = _row("kill", "-> void", WRITES)  # only as the last instruction before a return


def _texture(name: str, signature: str) -> i64:
    return _row(name, signature, READS | SAMPLED, None, attributes.OF_TEXTURES)


def _image(name: str, signature: str, effects: i64) -> i64:
    return _row(name, signature, effects | STORAGE_IMAGE, None, attributes.OF_IMAGES)


# Textures and images. The first operand is the guest's handle until `trace_handles` sets the resource;
# then it is the index in that resource's array, or NONE. A layer is the last coordinate. Texels are
# four F32 that hold the bits of whatever type the texture has; a comparison gives its result in all.
# coordinates, level (computed if NONE), reference, offset, d/dx, d/dy, lowest level
SAMPLE: Final[i64] = _texture("sample", "u32? t f32? f32? t? t? t? f32? -> f32x4")
# coordinates, unused, reference, offset
GATHER: Final[i64] = _texture("gather", "u32? t f32? f32? t? -> f32x4")
# coordinates, level, sample
FETCH: Final[i64] = _texture("fetch", "u32? t u32? u32? -> f32x4")
# The size of a level, with the layers after the last dimension, and zeros after that.
TEXTURE_SIZE: Final[i64] = _texture("texture_size", "u32? u32? -> u32x3")
TEXTURE_LEVELS: Final[i64] = _texture("texture_levels", "u32? -> u32")
TEXTURE_SAMPLES: Final[i64] = _texture("texture_samples", "u32? -> u32")
# coordinates without the layer; gives the level that would be used, and the computed one
TEXTURE_LOD: Final[i64] = _texture("texture_lod", "u32? t -> f32x2")
IMAGE_LOAD: Final[i64] = _image("image_load", "u32? t -> f32x4", READS)
IMAGE_STORE: Final[i64] = _image("image_store", "u32? t f32x4 -> void", WRITES)
IMAGE_ATOMIC: Final[i64] = _image("image_atomic", "u32? t u32 u32? -> u32", WRITES)
IMAGE_SIZE: Final[i64] = _image("image_size", "u32? -> u32x3", READS)
RESIDENT: Final[i64] = _row("resident", "f32x4 -> bool")  # of the sparse access that gave these texels

# Where those operands stand.
COORDINATES_ARG: Final = 1
LEVEL_ARG: Final = 2
REFERENCE_ARG: Final = 3
OFFSET_ARG: Final = 4
DX_ARG: Final = 5
DY_ARG: Final = 6
LOWEST_LEVEL_ARG: Final = 7
SAMPLE_ARG: Final = 3  # of a fetch

# Accesses through GCN's descriptors, which `track_descriptors` replaces. Scalar loads are pure: they see
# memory as it was at launch. Their last operand is an offset.
SCALAR_LOAD: Final[i64] = _row("scalar_load", "u32 u32 u32 -> u32", DESCRIBED)
SCALAR_BUFFER_LOAD: Final[i64] = _row("scalar_buffer_load", "u32x4 u32 -> u32", DESCRIBED)
# descriptor, offset, the wave's offset, index, high word of an unchecked offset, value, expected value
_BUFFER: Final = "u32x4 u32 u32 u32? u32? t? t? -> "
BUFFER_LOAD: Final[i64] = _row(
    "buffer_load", _BUFFER + "t", READS | DESCRIBED, None, attributes.OF_DESCRIBED_BUFFERS
)
BUFFER_STORE: Final[i64] = _row(
    "buffer_store", _BUFFER + "void", WRITES | DESCRIBED, None, attributes.OF_DESCRIBED_BUFFERS
)
BUFFER_ATOMIC: Final[i64] = _row(
    "buffer_atomic", _BUFFER + "i", WRITES | DESCRIBED, None, attributes.OF_DESCRIBED_BUFFERS
)
# The descriptor's halves, the sampler, then packed offsets, bias and reference. The rest of the address
# is up to twelve words, of which the descriptor's type says how many count. Last come the values to store.
_IMAGE: Final = "u32x4 u32x4? u32x4? u32? f32? f32? u32x4 u32x4? u32x4? u32x4? -> u32x4"
READ_IMAGE: Final[i64] = _row("read_image", _IMAGE, READS | DESCRIBED, None, attributes.OF_DESCRIBED_IMAGES)
WRITE_IMAGE: Final[i64] = _row(
    "write_image", _IMAGE, WRITES | DESCRIBED, None, attributes.OF_DESCRIBED_IMAGES
)

# The rings between GCN's geometry and tessellation stages, until `recover_stages`. A place that the hardware
# gives the wave in one stands for its number; accesses are to one word, at an offset.
RING_PLACE: Final[i64] = _row("ring_place", "-> u32", RINGS, fields=attributes.OF_RING_PLACES)
RING_LOAD: Final[i64] = _row("ring_load", "u32 -> u32", READS | RINGS)
RING_STORE: Final[i64] = _row("ring_store", "u32 u32 -> void", WRITES | RINGS)

# A guest that interpolates by itself, in two steps. `resolve_weights` leaves that to the host.
WEIGHT: Final[i64] = _row("weight", "-> f32", WEIGHTS, fields=attributes.OF_WEIGHTS)
# a weight, and in the second step the result of the first
INTERPOLATE: Final[i64] = _row("interpolate", "f32 f32? -> f32", WEIGHTS, fields=variables.ATTRIBUTES)

COUNT: Final[i64] = len(TABLE)
_FLAGS: Final = vec[i64]([row.flags for row in TABLE])
_ARITIES: Final = vec[i64]([row.arity for row in TABLE])


def flags_of(opcode: i64) -> i64:
    return _FLAGS[opcode]


def arity_of(opcode: i64) -> i64:
    return _ARITIES[opcode]
