"""Leaves interpolation to the host, for a guest that does it in two steps from barycentric weights.

The weight that a step uses tells where and how the attribute is interpolated. Where that does not describe
what the shader does, it gets the real weights and the values at the vertices, and interpolates by hand.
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
_BY_HAND: Final = -1


def resolve_weights(program: Program) -> None:
    fn = program.fn
    found = fn.find(op.WEIGHTS)
    if not len(found):
        return
    computed_with = _show_weights(fn)
    steps = [value for value in found if fn.opcode(value) == op.INTERPOLATE]
    # Lanes that miss the second step keep the first one's result, which may as well be complete.
    finished = {
        first for step in steps if fn.arg(step, 1) for first in _sources(fn, fn.arg(step, 1), op.INTERPOLATE)
    }
    kinds = {step: _kind(fn, step, computed_with) for step in steps if fn.arg(step, 1) or step in finished}
    by_hand = {fn.imm(step) for step, kind in kinds.items() if not _claim_mode(program, step, kind)}
    shown = {weight for weight in computed_with if fn.imm(weight) != attr.WITHHELD}
    ir = Builder(fn)
    for step in steps:
        ir.at(step)
        if step in kinds and fn.imm(step) not in by_hand:
            fn.replace(step, _interpolated(ir, fn.imm(step), kinds[step]))
        else:
            shown.update(_sources(fn, fn.arg(step, 0), op.WEIGHT))
            fn.replace(step, _by_hand(ir, step))
    ir = Builder(fn) if shown else ir
    for value in found:
        if fn.opcode(value) == op.WEIGHT:
            ir.at(value)
            fn.replace(value, _real(ir, value) if value in shown else fn.undefined(F32))


def _weight_in(fn: Function, value: Value) -> Value:
    """NONE if it is none."""
    while fn.opcode(value) == op.BITCAST:
        value = fn.arg(value, 0)
    return value if fn.opcode(value) == op.WEIGHT else NONE


def _alternatives(fn: Function, phi: Value) -> list[Value]:
    """The weights that a phi chooses among, if it can be nothing else."""
    if not any(_weight_in(fn, fn.arg(phi, index)) for index in range(fn.arg_count(phi))):
        return []
    found = _leaves(fn, phi)
    return found if all(fn.opcode(value) == op.WEIGHT for value in found) else []


def _show_weights(fn: Function) -> set[Value]:
    """Gives the real ones to all but interpolation. Returns those that something is computed from."""
    computed_with: set[Value] = set()
    for block in fn.order:
        phi = fn.first_phi(block)
        while phi:
            computed_with.update(_alternatives(fn, phi))
            phi = fn.next(phi)
    ir: Builder | None = None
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
                ir = ir or Builder(fn)
                ir.at(user)
                fn.set_arg(user, index, ir.bitcast(fn.type(fn.arg(user, index)), _real(ir, weight)))
    return computed_with


def _sources(fn: Function, value: Value, opcode: i64) -> list[Value]:
    """The instructions of one kind that reach a value through phis and selections."""
    return [leaf for leaf in _leaves(fn, value) if fn.opcode(leaf) == opcode]


def _leaves(fn: Function, value: Value) -> list[Value]:
    if fn.opcode(value) not in (op.PHI, op.SELECT, op.BITCAST):
        return [value]
    pending, seen, found = [value], {value}, list[Value]()
    while pending:
        value = pending.pop()
        if fn.opcode(value) not in (op.PHI, op.SELECT, op.BITCAST):
            found.append(value)
        else:
            for index in range(1 if fn.opcode(value) == op.SELECT else 0, fn.arg_count(value)):
                if fn.arg(value, index) not in seen:
                    seen.add(fn.arg(value, index))
                    pending.append(fn.arg(value, index))
    return found


def _kind(fn: Function, step: Value, computed_with: set[Value]) -> int:
    """A register may also hold other values, in the lanes that went another way."""
    own, weights = _weight_in(fn, fn.arg(step, 0)), _sources(fn, fn.arg(step, 0), op.WEIGHT)
    if own:
        is_plain = (fn.imm(own) & attr.SECOND_WEIGHT != 0) == (fn.arg(step, 1) != NONE)
    else:
        is_plain = computed_with.isdisjoint(weights)
    kinds = {fn.imm(weight) & _KIND for weight in weights}
    return kinds.pop() if is_plain and len(kinds) == 1 and attr.WITHHELD not in kinds else _BY_HAND


def _claim_mode(program: Program, step: Value, kind: i64) -> bool:
    """A host interpolates each parameter in only one way."""
    mode: Interpolation = "noperspective" if kind & attr.LINEAR else "smooth"
    location = v.variable_of(program.fn.imm(step)) - v.GENERIC
    return kind != _BY_HAND and program.interpolation.setdefault(location, mode) == mode


def _interpolated(ir: Builder, slot: i64, kind: i64) -> Value:
    if kind & attr.SAMPLE_POINT != attr.AT_SAMPLE:
        return ir.build(op.INPUT if kind & attr.SAMPLE_POINT == attr.AT_CENTRE else op.AT_CENTROID, F32, slot)
    x, y = [ir.fadd(ir.input(v.SAMPLE_POSITION, axis), ir.number(F32, -0.5)) for axis in range(2)]
    return ir.build(op.AT_OFFSET, F32, slot, ir.vector(x, y))


def _real(ir: Builder, weight: Value) -> Value:
    kind = ir.fn.imm(weight)
    if kind == attr.WITHHELD:
        return ir.build(op.UNKNOWN, F32, 0)
    component = (2 if kind & attr.LINEAR else 0) + (1 if kind & attr.SECOND_WEIGHT else 0)
    return _interpolated(ir, v.slot(v.BARYCENTRIC, component), kind)


def _by_hand(ir: Builder, step: Value) -> Value:
    fn = ir.fn
    slot, partial = fn.imm(step), fn.arg(step, 1)
    first = ir.build(op.INPUT, F32, slot, ir.u32(0))
    difference = ir.fadd(
        ir.build(op.INPUT, F32, slot, ir.u32(2 if partial else 1)), ir.fneg(first), attr.HOST
    )
    return ir.ffma(fn.arg(step, 0), difference, partial or first, attr.HOST)
