"""Where a word is converted to a float both with and without sign, makes the latter from its halves."""

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.program import Program
from shaderlift.ir.types import U32


def separate_conversions(program: Program) -> None:
    """Follows `lower_floats`, so each conversion rounds to nearest."""
    if not program.profile.conversions_merge or not program.is_opengl_glsl():
        return
    fn = program.fn
    operations = fn.find(op.FLOAT_MODES)
    signed = {fn.arg(value, 0) for value in operations if fn.opcode(value) == op.S2F}
    ir = Builder(fn)
    for value in operations:
        if fn.opcode(value) == op.U2F and fn.arg(value, 0) in signed and fn.type(fn.arg(value, 0)) == U32:
            ir.at(value)
            word, type = fn.arg(value, 0), fn.type(value)
            high, low = [ir.build(op.S2F, type, 0, ir.field(word, offset, 16)) for offset in (16, 0)]
            # Only the sum rounds.
            fn.replace(value, ir.fadd(ir.fmul(high, ir.number(type, 65536.0)), low))
