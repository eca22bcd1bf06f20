"""The fixed-function alpha test, at the end of a fragment shader."""

from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.ir.surgery import If
from shaderlift.ir.types import F32


def alpha_test(program: Program) -> None:
    test = program.runtime.alpha_test
    if test is None or test.comparison == "always" or program.stage != "fragment":
        return
    # Integer targets are not tested.
    if program.runtime.target_types.get(0, "float") != "float":
        return
    fn, alpha_slot = program.fn, v.slot(v.GENERIC, 3)
    written = any(
        fn.opcode(one) == op.SET_OUTPUT and fn.imm(one) == alpha_slot for one in fn.find(op.INTERFACE)
    )
    if not written:
        program.assume("the alpha test sees 1.0, as the shader writes no alpha")
    ir = Builder(fn)
    for block in fn.exits():
        ir.at_end(block)
        alpha = ir.build(op.OUTPUT, F32, alpha_slot) if written else ir.number(F32, 1.0)
        failed = If(ir, ir.not_(_passes(ir, test.comparison, alpha, ir.number(F32, test.reference))))
        ir.effect(op.DEMOTE)
        failed.end()
    cfg.normalise(fn)


def _passes(ir: Builder, comparison: str, alpha: Value, reference: Value) -> Value:
    if comparison == "never":
        return ir.boolean(False)
    if comparison in ("equal", "notequal"):
        return ir.apply(op.FEQ if comparison == "equal" else op.FNE, alpha, reference)
    if comparison in ("greater", "gequal"):
        alpha, reference = reference, alpha
    return ir.apply(op.FLT if comparison in ("less", "greater") else op.FLE, alpha, reference)
