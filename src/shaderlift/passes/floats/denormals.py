"""Flushes denormals, and knows the values that need no flushing."""

from typing import Final, final

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.passes.floats.formats import format_of

_NEVER_DENORMAL: Final = frozenset((op.FLUSH, op.FROUND, op.U2F, op.S2F, op.FROM_HALF))
_ROUNDED: Final = frozenset((op.FADD, op.FMUL, op.FFMA, op.FCONVERT))
_LIKE_OPERANDS: Final = frozenset((op.FNEG, op.FABS, op.SATURATE, op.FMIN, op.FMAX))


@final
class Denormals:
    def __init__(self, ir: Builder) -> None:
        self._ir: Final = ir
        self._flushed: Final[set[Value]] = set()

    def may_be(self, number: Value) -> bool:
        fn = self._ir.fn
        if fn.opcode(number) == op.SELECT:
            return not (self._is_flushed(fn.arg(number, 1)) and self._is_flushed(fn.arg(number, 2)))
        return not self._is_flushed(number)

    def among_operands(self, instruction: Value) -> bool:
        fn = self._ir.fn
        for index in range(fn.arg_count(instruction)):
            if self.may_be(fn.arg(instruction, index)):
                return True
        return False

    def flush(self, number: Value) -> Value:
        if not self.may_be(number):
            return number
        ir = self._ir
        form = format_of(ir.fn.type(number))
        bits = form.bits(ir, number)
        flushed = form.number(ir, ir.select(form.is_tiny(ir, bits), form.sign(ir, bits), bits))
        self._flushed.add(flushed)
        return flushed

    def note(self, instruction: Value, lowered: Value) -> None:
        """Keeps what an instruction says about its result, which the lowered form hides."""
        fn = self._ir.fn
        opcode = fn.opcode(instruction)
        if (
            opcode in _NEVER_DENORMAL
            or (opcode in _ROUNDED and fn.imm(instruction) & (attr.FTZ | attr.HOST) == attr.FTZ)
            or (opcode in _LIKE_OPERANDS and not self.among_operands(instruction))
        ):
            self._flushed.add(lowered)

    def _is_flushed(self, number: Value) -> bool:
        fn = self._ir.fn
        if not fn.is_constant(number):
            return number in self._flushed
        form = format_of(fn.type(number))
        return fn.imm(number) & form.infinity != 0 or fn.imm(number) & (form.smallest_normal - 1) == 0
