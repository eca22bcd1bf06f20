"""Instructions that only compute. Float modes have been lowered, so each is the host's own."""

from typing import Final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.backends.spirv.emitter import VERSION_1_4, WORD_PAIR_KEY, Emitter
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.handles import Value
from shaderlift.spirv import spv

_EXTENDED: Final = 1 << 16  # of GLSL.std.450
_EXACT: Final = 1 << 17  # the driver must not fuse or reassociate it

_DIRECT: Final = {
    op.SELECT: spv.OpSelect,
    op.BITCAST: spv.OpBitcast,
    op.IADD: spv.OpIAdd,
    op.ISUB: spv.OpISub,
    op.INEG: spv.OpSNegate,
    op.IABS: _EXTENDED | spv.GLSLstd450SAbs,
    op.IMUL: spv.OpIMul,
    op.UMIN: _EXTENDED | spv.GLSLstd450UMin,
    op.UMAX: _EXTENDED | spv.GLSLstd450UMax,
    op.SMIN: _EXTENDED | spv.GLSLstd450SMin,
    op.SMAX: _EXTENDED | spv.GLSLstd450SMax,
    op.AND: spv.OpBitwiseAnd,
    op.OR: spv.OpBitwiseOr,
    op.XOR: spv.OpBitwiseXor,
    op.NOT: spv.OpNot,
    op.SHL: spv.OpShiftLeftLogical,
    op.SHR: spv.OpShiftRightLogical,
    op.SAR: spv.OpShiftRightArithmetic,
    op.UBFE: spv.OpBitFieldUExtract,
    op.SBFE: spv.OpBitFieldSExtract,
    op.BFI: spv.OpBitFieldInsert,
    op.BIT_REVERSE: spv.OpBitReverse,
    op.BIT_COUNT: spv.OpBitCount,
    op.FIND_MSB: _EXTENDED | spv.GLSLstd450FindUMsb,
    op.IEQ: spv.OpIEqual,
    op.INE: spv.OpINotEqual,
    op.ULT: spv.OpULessThan,
    op.ULE: spv.OpULessThanEqual,
    op.SLT: spv.OpSLessThan,
    op.SLE: spv.OpSLessThanEqual,
    op.FADD: _EXACT | spv.OpFAdd,
    op.FMUL: _EXACT | spv.OpFMul,
    op.FFMA: _EXACT | _EXTENDED | spv.GLSLstd450Fma,
    op.FMIN: _EXTENDED | spv.GLSLstd450NMin,
    op.FMAX: _EXTENDED | spv.GLSLstd450NMax,
    op.FNEG: spv.OpFNegate,
    op.FABS: _EXTENDED | spv.GLSLstd450FAbs,
    op.FEQ: spv.OpFOrdEqual,
    op.FNE: spv.OpFUnordNotEqual,
    op.FLT: spv.OpFOrdLessThan,
    op.FLE: spv.OpFOrdLessThanEqual,
    op.IS_NAN: spv.OpIsNan,
    op.RSQ: _EXTENDED | spv.GLSLstd450InverseSqrt,
    op.SQRT: _EXTENDED | spv.GLSLstd450Sqrt,
    op.EXP2: _EXTENDED | spv.GLSLstd450Exp2,
    op.LOG2: _EXTENDED | spv.GLSLstd450Log2,
    op.SIN: _EXTENDED | spv.GLSLstd450Sin,
    op.COS: _EXTENDED | spv.GLSLstd450Cos,
    op.FCONVERT: spv.OpFConvert,
    op.U2F: spv.OpConvertUToF,
    op.S2F: spv.OpConvertSToF,
    op.F2U: spv.OpConvertFToU,
    op.F2S: spv.OpConvertFToS,
}
_ON_TRUTH: Final = {
    op.AND: spv.OpLogicalAnd,
    op.OR: spv.OpLogicalOr,
    op.XOR: spv.OpLogicalNotEqual,
    op.NOT: spv.OpLogicalNot,
}
# Indexed by twice the opcode, plus one if the result is a bool.
_TABLE: Final = vec[i64](
    [
        (_ON_TRUTH if truth else _DIRECT).get(opcode, _DIRECT.get(opcode, 0))
        for opcode in range(op.COUNT)
        for truth in (0, 1)
    ]
)
_ROUNDINGS: Final[tuple[int, ...]] = (
    spv.GLSLstd450RoundEven,
    spv.GLSLstd450Floor,
    spv.GLSLstd450Ceil,
    spv.GLSLstd450Trunc,
)


def emit_direct(e: Emitter, value: Value) -> i64:
    """0 if the opcode is not simply one of SPIR-V's."""
    fn, module = e.fn, e.module
    index = 2 * fn.opcode(value) + (1 if fn.type(value) == types.BOOL else 0)
    entry = _TABLE[index]
    if not entry:
        return 0
    number, type, count, a = entry & 0xFFFF, e.type_of(value), fn.arg_count(value), e.arg(value, 0)
    extended = entry & _EXTENDED != 0
    if count == 1:
        id = module.glsl1(number, type, a) if extended else module.op1(number, type, a)
    elif count == 2:
        b = e.arg(value, 1)
        id = module.glsl2(number, type, a, b) if extended else module.op2(number, type, a, b)
    elif count == 3:
        if types.length_of(fn.type(value)) > 1 and module.version < VERSION_1_4:
            a = _splat_condition(e, a, types.length_of(fn.type(value)))
        b, c = e.arg(value, 1), e.arg(value, 2)
        id = module.glsl3(number, type, a, b, c) if extended else module.op3(number, type, a, b, c)
    else:
        id = module.op4(number, type, a, e.arg(value, 1), e.arg(value, 2), e.arg(value, 3))
    if entry & _EXACT:
        module.decorate(id, spv.DecorationNoContraction)
    return id


def _splat_condition(e: Emitter, condition: i64, length: i64) -> i64:
    type = e.module.type_vector(e.type(types.BOOL), length)
    return e.module.op(spv.OpCompositeConstruct, type, vec[i64]([condition] * length))


def emit_composed(e: Emitter, value: Value) -> i64:
    """0 if the opcode does more than compute."""
    fn, module = e.fn, e.module
    opcode, type = fn.opcode(value), e.type_of(value)
    if opcode == op.EXTRACT:
        return module.op2(spv.OpCompositeExtract, type, e.arg(value, 0), fn.imm(value))
    if opcode == op.VECTOR:
        return _vector(e, value)
    if opcode == op.RCP:
        return module.op2(spv.OpFDiv, type, _zero_or_one(e, value, 1), e.arg(value, 0))
    if opcode == op.SATURATE:
        return module.glsl3(
            spv.GLSLstd450NClamp, type, e.arg(value, 0), _zero_or_one(e, value, 0), _zero_or_one(e, value, 1)
        )
    if opcode == op.FROUND:
        return module.glsl1(_ROUNDINGS[fn.imm(value) & attr.ROUNDING], type, e.arg(value, 0))
    if opcode == op.FLUSH:
        return e.arg(value, 0)
    if opcode == op.PACK:
        words = module.op2(spv.OpCompositeConstruct, e.type(types.U32X2), e.arg(value, 0), e.arg(value, 1))
        return module.op1(spv.OpBitcast, type, words)
    if opcode == op.LOW or opcode == op.HIGH:
        words = module.op1(spv.OpBitcast, e.type(types.U32X2), e.arg(value, 0))
        return module.op2(spv.OpCompositeExtract, type, words, 1 if opcode == op.HIGH else 0)
    if opcode == op.UMUL_HIGH or opcode == op.SMUL_HIGH:
        multiply: i64 = spv.OpUMulExtended if opcode == op.UMUL_HIGH else spv.OpSMulExtended
        product = module.op2(multiply, _word_pair(e), e.arg(value, 0), e.arg(value, 1))
        return module.op2(spv.OpCompositeExtract, type, product, 1)
    if opcode == op.PACK_HALVES:
        pair = module.op2(spv.OpCompositeConstruct, e.type(types.F32X2), e.arg(value, 0), e.arg(value, 1))
        return module.glsl1(spv.GLSLstd450PackHalf2x16, type, pair)
    if opcode == op.FROM_HALF:
        pair = module.glsl1(spv.GLSLstd450UnpackHalf2x16, e.type(types.F32X2), e.arg(value, 0))
        return module.op2(spv.OpCompositeExtract, type, pair, 0)
    return 0


def _vector(e: Emitter, value: Value) -> i64:
    elements = vec[i64](capacity=4)
    for index in range(types.length_of(e.fn.type(value))):
        elements = append(elements, e.arg(value, index))
    if e.fn.is_constant_vector(value):
        return e.module.constant_composite(e.type_of(value), elements)
    return e.module.op(spv.OpCompositeConstruct, e.type_of(value), elements)


def _zero_or_one(e: Emitter, like: Value, one: i64) -> i64:
    if e.fn.type(like) == types.F64:
        return e.module.constant64(e.type_of(like), one * 0x3FF0_0000_0000_0000)
    return e.module.constant(e.type_of(like), one * 0x3F80_0000)


def _word_pair(e: Emitter) -> i64:
    if not e.declared.get(WORD_PAIR_KEY):
        e.declared.put(WORD_PAIR_KEY, e.module.type_struct(vec[i64]([e.type(types.U32)] * 2)))
    return e.declared.get(WORD_PAIR_KEY)
