"""Leaves interpolation to the host, for a guest that does it in two steps from barycentric weights.

The weight that a step uses tells where and how the attribute is interpolated. A host shows neither the
weights nor the result of the first step, so a shader that has any other use for them is refused.
"""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import F32
from shaderlift.model.names import Interpolation

_KIND: Final = attr.SAMPLE_POINT | attr.LINEAR


def resolve_weights(program: Program) -> None:
    fn = program.fn
    found = fn.find(op.WEIGHTS)
    if not len(found):
        return
    computed_with = _withhold_weights(fn)
    steps = [value for value in found if fn.opcode(value) == op.INTERPOLATE]
    # Lanes that miss the second step keep the first one's result, which may as well be complete.
    finished = {
        first for step in steps if fn.arg(step, 1) for first in _sources(fn, fn.arg(step, 1), op.INTERPOLATE)
    }
    kinds = {
        step: _kind(program, step, computed_with) for step in steps if fn.arg(step, 1) or step in finished
    }
    ir = Builder(fn)
    for step in steps:
        ir.at(step)
        fn.replace(
            step,
            _interpolated(program, ir, step, kinds[step]) if step in kinds else ir.build(op.UNKNOWN, F32, 0),
        )
    for value in found:
        if fn.opcode(value) == op.WEIGHT:
            fn.replace(value, fn.undefined(F32))


def _weight_in(fn: Function, value: Value) -> Value:
    """NONE if it is none."""
    while fn.opcode(value) == op.BITCAST:
        value = fn.arg(value, 0)
    return value if fn.opcode(value) == op.WEIGHT else NONE


def _withhold_weights(fn: Function) -> set[Value]:
    """Makes them unknown to all but interpolation. Gives those that something is computed from."""
    computed_with: set[Value] = set()
    for user in fn.instructions():
        opcode = fn.opcode(user)
        # A weight that merges with something else is only left over, in lanes that have not been written.
        if opcode in (op.PHI, op.BITCAST, op.INTERPOLATE) or (
            opcode == op.SELECT and not (_weight_in(fn, fn.arg(user, 1)) and _weight_in(fn, fn.arg(user, 2)))
        ):
            continue
        for index in range(fn.arg_count(user)):
            weight = _weight_in(fn, fn.arg(user, index))
            if weight and opcode != op.SELECT and opcode != op.VECTOR:
                computed_with.add(weight)
            if weight:
                unknown = fn.create(op.UNKNOWN, fn.type(fn.arg(user, index)), 0, 0, fn.address(user))
                fn.insert(unknown, fn.block_of(user), user)
                fn.set_arg(user, index, unknown)
    return computed_with


def _sources(fn: Function, value: Value, opcode: i64) -> list[Value]:
    """The instructions of one kind that reach a value through phis and selections."""
    pending, seen, found = [value], {value}, list[Value]()
    while pending:
        value = pending.pop()
        if fn.opcode(value) == opcode:
            found.append(value)
        elif fn.opcode(value) in (op.PHI, op.SELECT, op.BITCAST):
            for index in range(1 if fn.opcode(value) == op.SELECT else 0, fn.arg_count(value)):
                if fn.arg(value, index) not in seen:
                    seen.add(fn.arg(value, index))
                    pending.append(fn.arg(value, index))
    return found


def _kind(program: Program, step: Value, computed_with: set[Value]) -> int:
    """A register may also hold other values, in the lanes that went another way."""
    fn = program.fn
    weights = _sources(fn, fn.arg(step, 0), op.WEIGHT)
    may_be_changed = not _weight_in(fn, fn.arg(step, 0)) and not computed_with.isdisjoint(weights)
    kinds = set() if may_be_changed else {fn.imm(weight) & _KIND for weight in weights}
    if len(kinds) != 1 or attr.WITHHELD in kinds:
        raise program.error(step, "a host cannot interpolate with weights that the shader computes")
    return kinds.pop()


def _interpolated(program: Program, ir: Builder, step: Value, kind: i64) -> Value:
    slot = program.fn.imm(step)
    mode: Interpolation = "noperspective" if kind & attr.LINEAR else "smooth"
    if program.interpolation.setdefault(v.variable_of(slot) - v.GENERIC, mode) != mode:
        raise program.error(step, "a host cannot interpolate one parameter in different ways")
    if kind & attr.SAMPLE_POINT != attr.AT_SAMPLE:
        return ir.build(op.INPUT if kind & attr.SAMPLE_POINT == attr.AT_CENTRE else op.AT_CENTROID, F32, slot)
    x, y = [ir.fadd(ir.input(v.SAMPLE_POSITION, axis), ir.number(F32, -0.5)) for axis in range(2)]
    return ir.build(op.AT_OFFSET, F32, slot, ir.vector(x, y))
