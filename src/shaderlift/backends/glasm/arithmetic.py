"""Instructions that only compute. Float modes have been lowered, so each is the host's own.

A bool is a word of all zeros or all ones, as integer comparisons give it.
"""

from typing import Final

from mypy_extensions import i64

from shaderlift.backends.glasm.emitter import Emitter
from shaderlift.backends.glasm.registers import is_long
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.handles import Value

_AS_BOOL: Final = " SNE.U %r, %r, 0;"  # a float comparison gives 1.0
_TEMPLATES: Final = {
    op.SELECT: "CMP.S%W %r, %s0, %s1, %s2;",
    op.PACK: "MOV.U T.x, %u0; MOV.U T.y, %u1; PK64.U %r, T;",
    op.LOW: "UP64.U %r, %x0;",
    op.HIGH: "UP64.U T.xy, %x0; MOV.U %r, T.y;",
    op.IADD: "ADD.U%W %r, %u0, %u1;",
    op.ISUB: "SUB.U%W %r, %u0, %u1;",
    op.INEG: "SUB.U%W %r, 0, %u0;",
    op.IABS: "ABS.S%W %r, %s0;",
    op.IMUL: "MUL.U%W %r, %u0, %u1;",
    op.UMUL_HIGH: "MUL.U.HI %r, %u0, %u1;",
    op.SMUL_HIGH: "MUL.S.HI %r, %s0, %s1;",
    op.UMIN: "MIN.U%W %r, %u0, %u1;",
    op.UMAX: "MAX.U%W %r, %u0, %u1;",
    op.SMIN: "MIN.S%W %r, %s0, %s1;",
    op.SMAX: "MAX.S%W %r, %s0, %s1;",
    op.AND: "AND.U%W %r, %u0, %u1;",
    op.OR: "OR.U%W %r, %u0, %u1;",
    op.XOR: "XOR.U%W %r, %u0, %u1;",
    op.NOT: "NOT.U%W %r, %u0;",
    op.SHL: "SHL.U%W %r, %u0, %u1;",
    op.SHR: "SHR.U%W %r, %u0, %u1;",
    op.SAR: "SHR.S%W %r, %s0, %s1;",
    op.BIT_REVERSE: "BFR.U %r, %u0;",
    op.BIT_COUNT: "BTC.U %r, %u0;",
    op.FIND_MSB: "BTFM.U %r, %u0;",
    op.IEQ: "SEQ.U%w0 %r, %u0, %u1;",
    op.INE: "SNE.U%w0 %r, %u0, %u1;",
    op.ULT: "SLT.U%w0 %r, %u0, %u1;",
    op.ULE: "SLE.U%w0 %r, %u0, %u1;",
    op.SLT: "SLT.S%w0 %r, %s0, %s1;",
    op.SLE: "SLE.S%w0 %r, %s0, %s1;",
    op.FADD: "ADD.F%W.PREC %r, %f0, %f1;",
    op.FMUL: "MUL.F%W.PREC %r, %f0, %f1;",
    op.FFMA: "MAD.F%W.PREC %r, %f0, %f1, %f2;",
    op.FMIN: "MIN.F%W %r, %f0, %f1;",
    op.FMAX: "MAX.F%W %r, %f0, %f1;",
    op.SATURATE: "MOV.F%W.SAT %r, %f0;",
    op.FNEG: "MOV.F%W %r, -%x0;",
    op.FABS: "ABS.F%W %r, %f0;",
    op.FEQ: "SEQ.F%w0 %r, %f0, %f1;" + _AS_BOOL,
    op.FNE: "SNE.F%w0 %r, %f0, %f1;" + _AS_BOOL,
    op.FLT: "SLT.F%w0 %r, %f0, %f1;" + _AS_BOOL,
    op.FLE: "SLE.F%w0 %r, %f0, %f1;" + _AS_BOOL,
    op.IS_NAN: "SNE.F%w0 %r, %f0, %f0;" + _AS_BOOL,
    op.RCP: "RCP.F%W %r, %f0;",
    op.RSQ: "RSQ.F%W %r, %f0;",
    op.SQRT: "RSQ.F%W %r, %f0; DIV.F%W %r, 1.0, %r;",  # as the driver's own compiler spells it
    op.EXP2: "EX2.F %r, %f0;",
    op.LOG2: "LG2.F %r, %f0;",
    op.SIN: "SIN.F %r, %f0;",
    op.COS: "COS.F %r, %f0;",
    op.FCONVERT: "CVT.F%W.F%w0 %r, %x0;",
    op.U2F: "CVT.F%W.U%w0 %r, %x0;",
    op.S2F: "CVT.F%W.S%w0 %r, %x0;",
    op.F2U: "CVT.U%W.F%w0.TRUNC %r, %x0;",
    op.F2S: "CVT.S%W.F%w0.TRUNC %r, %x0;",
    op.PACK_HALVES: "MOV.F T.x, %f0; MOV.F T.y, %f1; PK2H.U %r, T;",
    op.FROM_HALF: "UP2H.F %r, %x0;",
}
# By opcode; empty where one template will not do.
TEMPLATES: Final = [_TEMPLATES.get(opcode, "") for opcode in range(op.COUNT)]

_ROUNDINGS: Final = ["ROUND", "FLR", "CEIL", "TRUNC"]
_ELEMENTS: Final = ["MOV.U %R.x, %u0;", "MOV.U %R.y, %u1;", "MOV.U %R.z, %u2;", "MOV.U %R.w, %u3;"]


def emit_composed(e: Emitter, value: Value) -> bool:
    """False if the opcode does more than compute."""
    fn = e.fn
    opcode = fn.opcode(value)
    if opcode == op.VECTOR:
        for index in range(types.length_of(fn.type(value))):
            e.emit(_ELEMENTS[index], value)
    elif opcode == op.UBFE:
        _bit_field(e, value, "BFE.U", 1, ", %u0;")
    elif opcode == op.SBFE:
        _bit_field(e, value, "BFE.S", 1, ", %s0;")
    elif opcode == op.BFI:
        _bit_field(e, value, "BFI.U", 2, ", %u1, %u0;")
    elif opcode == op.FROUND:
        e.emit("%t.F%W %r, %f0;", value, text=_ROUNDINGS[fn.imm(value) & attr.ROUNDING])
    elif opcode == op.BITCAST:
        e.emit("PK64.U %r, %u0;" if is_long(fn.type(value)) else "UP64.U %R.xy, %x0;", value)
    else:
        return False
    return True


def _bit_field(e: Emitter, value: Value, instruction: str, first: i64, rest: str) -> None:
    """The count and the offset go into one vector. Even an empty field must start within the word."""
    fn = e.fn
    offset, count = fn.arg(value, first), fn.arg(value, first + 1)
    if fn.is_constant(offset) and fn.is_constant(count):
        e.emit("%t %r, {%n, ", value, min(fn.imm(count), 32), instruction)
        e.emit("%n}", number=fn.imm(offset) & 31)
    else:
        e.emit(
            "MOV.U T.x, %u2; AND.U T.y, %u1, 31;" if first == 1 else "MOV.U T.x, %u3; AND.U T.y, %u2, 31;",
            value,
        )
        e.emit("%t %r, T", value, text=instruction)
    e.emit(rest, value)
