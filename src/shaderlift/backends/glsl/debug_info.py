"""Finds the guest instructions behind each statement, those of its inlined operands included."""

from collections.abc import Iterator

from shaderlift.backends.debug_info import commented
from shaderlift.backends.glsl.plan import Plan
from shaderlift.backends.glsl.unit import Unit
from shaderlift.ir.handles import Value


def commented_body(unit: Unit, plan: Plan) -> str:
    fn = unit.fn

    def addresses(value: Value) -> Iterator[int]:
        yield fn.address(value)
        for index in range(fn.arg_count(value)):
            if plan.is_inline(fn.arg(value, index)):
                yield from addresses(fn.arg(value, index))

    marks = {offset: addresses(value) for offset, value in unit.marks.items()}
    return commented(unit.body.getvalue(), marks, "//")
