"""How each instruction that only computes is spelled. Float modes have been lowered, so each is GLSL's own.

In a template, `$` is followed by the number of an operand, and then by how to write it:

    u i f b   as unsigned, signed, float or bool        n       as either kind of integer
    2 3 4     a byte offset, shifted right by that      B C D   rounded down to 4, 8 or 16 bytes
"""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.backends.glsl.typenames import BOOL, FLOAT, INTEGER, SINT, UINT
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value

# How tightly an expression binds. The bitwise and logical operators are each of one level, so that
# mixing them takes parentheses, as a C compiler's warnings would have it.
LOOSEST: Final[i64] = 0
CONDITIONAL: Final[i64] = 1
LOGICAL: Final[i64] = 2
RELATIONAL: Final[i64] = 3
BITWISE: Final[i64] = 4  # truly looser than RELATIONAL, whose operands therefore ask for SHIFT
SHIFT: Final[i64] = 5
ADDITIVE: Final[i64] = 6
MULTIPLICATIVE: Final[i64] = 7
UNARY: Final[i64] = 8
POSTFIX: Final[i64] = 9

ALIKE: Final[i64] = 5  # as a kind of operands: the integer kind that both have


@final
class Infix:
    def __init__(
        self, symbol: str, level: i64, kind: i64, mirrored: str = "", negated: str = "", both: str = ""
    ) -> None:
        self.symbol: Final = symbol
        self.level: Final = level
        self.kind: Final = kind
        self.right_kind: Final[i64] = INTEGER if level == SHIFT else kind
        self.operand_level: Final[i64] = (
            SHIFT if level == RELATIONAL else UNARY if level in (BITWISE, SHIFT) else level + 1
        )
        # A comparison's symbols with its operands swapped, with its result negated, and with both.
        self.mirrored: Final = mirrored
        self.negated: Final = negated
        self.both: Final = both


def _less(kind: i64) -> Infix:
    return Infix("<", RELATIONAL, kind, ">", "" if kind == FLOAT else ">=", "<=")


def _at_most(kind: i64) -> Infix:
    return Infix("<=", RELATIONAL, kind, ">=", "" if kind == FLOAT else ">", "<")


# Sums and products are unsigned, so that no driver can assume that they do not overflow.
_INFIXES: Final = {
    op.IADD: Infix("+", ADDITIVE, UINT),
    op.ISUB: Infix("-", ADDITIVE, UINT),
    op.IMUL: Infix("*", MULTIPLICATIVE, UINT),
    op.AND: Infix("&", BITWISE, UINT),
    op.OR: Infix("|", BITWISE, UINT),
    op.XOR: Infix("^", BITWISE, UINT),
    op.SHL: Infix("<<", SHIFT, UINT),
    op.SHR: Infix(">>", SHIFT, UINT),
    op.SAR: Infix(">>", SHIFT, SINT),
    op.IEQ: Infix("==", RELATIONAL, ALIKE, "==", "!=", "!="),
    op.INE: Infix("!=", RELATIONAL, ALIKE, "!=", "==", "=="),
    op.ULT: _less(UINT),
    op.ULE: _at_most(UINT),
    op.SLT: _less(SINT),
    op.SLE: _at_most(SINT),
    op.FADD: Infix("+", ADDITIVE, FLOAT),
    op.FMUL: Infix("*", MULTIPLICATIVE, FLOAT),
    op.FEQ: Infix("==", RELATIONAL, FLOAT, "==", "!=", "!="),
    op.FNE: Infix("!=", RELATIONAL, FLOAT, "!=", "==", "=="),
    op.FLT: _less(FLOAT),
    op.FLE: _at_most(FLOAT),
}
_ON_TRUTH: Final = {
    op.AND: Infix("&&", LOGICAL, BOOL),
    op.OR: Infix("||", LOGICAL, BOOL),
    op.XOR: Infix("^^", LOGICAL, BOOL),
}
# Indexed by twice the opcode, plus one if the result is a bool.
_INFIX_TABLE: Final[list[Infix | None]] = [
    (_ON_TRUTH if truth else _INFIXES).get(opcode, _INFIXES.get(opcode))
    for opcode in range(op.COUNT)
    for truth in (0, 1)
]

_CALLS: Final = {
    op.IABS: "abs($0i)",
    op.UMIN: "min($0u, $1u)",
    op.UMAX: "max($0u, $1u)",
    op.SMIN: "min($0i, $1i)",
    op.SMAX: "max($0i, $1i)",
    op.UBFE: "bitfieldExtract($0u, $1i, $2i)",
    op.SBFE: "bitfieldExtract($0i, $1i, $2i)",
    op.BFI: "bitfieldInsert($0u, $1u, $2i, $3i)",
    op.BIT_REVERSE: "bitfieldReverse($0u)",
    op.BIT_COUNT: "bitCount($0u)",
    op.FIND_MSB: "findMSB($0u)",
    op.FFMA: "fma($0f, $1f, $2f)",
    op.FMIN: "min($0f, $1f)",
    op.FMAX: "max($0f, $1f)",
    op.SATURATE: "clamp($0f, 0.0, 1.0)",
    op.FABS: "abs($0f)",
    op.IS_NAN: "isnan($0f)",
    op.RSQ: "inversesqrt($0f)",
    op.SQRT: "sqrt($0f)",
    op.EXP2: "exp2($0f)",
    op.LOG2: "log2($0f)",
    op.SIN: "sin($0f)",
    op.COS: "cos($0f)",
    op.PACK_HALVES: "packHalf2x16(vec2($0f, $1f))",
    op.FROM_HALF: "unpackHalf2x16($0u).x",
}
_CALL_TABLE: Final = [_CALLS.get(opcode, "") for opcode in range(op.COUNT)]
# To 32 bits, and to 64.
_CONVERSIONS: Final = {
    op.FCONVERT: ["float($0f)", "double($0f)"],
    op.U2F: ["float($0u)", "double($0u)"],
    op.S2F: ["float($0i)", "double($0i)"],
    op.F2U: ["uint($0f)", "uint64_t($0f)"],
    op.F2S: ["int($0f)", "int64_t($0f)"],
}
_ROUNDINGS: Final = ["roundEven($0f)", "floor($0f)", "ceil($0f)", "trunc($0f)"]

SIGNED_RESULTS: Final[tuple[i64, ...]] = (
    op.IABS,
    op.SMUL_HIGH,
    op.SMIN,
    op.SMAX,
    op.SAR,
    op.SBFE,
    op.BIT_COUNT,
    op.FIND_MSB,
    op.F2S,
    op.TEXTURE_SIZE,
    op.TEXTURE_LEVELS,
    op.TEXTURE_SAMPLES,
    op.IMAGE_SIZE,
)


def infix_of(fn: Function, value: Value) -> Infix | None:
    return _INFIX_TABLE[2 * fn.opcode(value) + (1 if fn.type(value) == types.BOOL else 0)]


def call_template(fn: Function, value: Value) -> str:
    """Empty if the instruction is not simply a call of GLSL's own functions."""
    opcode, type = fn.opcode(value), fn.type(value)
    plain = _CALL_TABLE[opcode]
    if plain:
        return plain
    if opcode == op.FROUND:
        return _ROUNDINGS[fn.imm(value) & attr.ROUNDING]
    if opcode == op.PACK:
        return "packDouble2x32(uvec2($0u, $1u))" if type == types.F64 else "packUint2x32(uvec2($0u, $1u))"
    if opcode == op.LOW or opcode == op.HIGH:
        if fn.type(fn.arg(value, 0)) == types.F64:
            return "unpackDouble2x32($0f).x" if opcode == op.LOW else "unpackDouble2x32($0f).y"
        # NVIDIA's OpenGL driver can take the high word for `uint(x)`.
        return "unpackUint2x32($0u).x" if opcode == op.LOW else "unpackUint2x32($0u).y"
    if opcode in _CONVERSIONS:
        return _CONVERSIONS[opcode][1 if types.width_of(type) == 64 else 0]
    return ""
