"""Joins the stores to neighbouring components of an output, where nothing between them could tell.

The result is a SET_OUTPUT of a vector, from its slot's component on, which only this back end knows.
"""

from typing import Final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir import variables as v
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program

_LATEST: Final = 4  # the spare component under which a variable's latest store is kept


def gather_outputs(program: Program) -> None:
    fn = program.fn
    stores, variables = zeros(v.slot(v.POSITION + 1)), vec[i64]()
    for block in fn.order:
        value = fn.first(block)
        while value:
            opcode, slot = fn.opcode(value), fn.imm(value)
            if opcode == op.SET_OUTPUT:
                variable = v.variable_of(slot)
                if variable <= v.POSITION and not (program.captures and slot in program.captures):
                    if stores[slot]:
                        variables = _join_all(fn, stores, variables)
                    latest = v.slot(variable, _LATEST)
                    if not stores[latest]:
                        variables = append(variables, variable)
                    stores[slot] = stores[latest] = value
            elif len(variables) and (opcode == op.OUTPUT or op.flags_of(opcode) & op.WRITES):
                variables = _join_all(fn, stores, variables)
            value = fn.next(value)
        if len(variables):
            variables = _join_all(fn, stores, variables)


def _join_all(fn: Function, stores: vec[i64], variables: vec[i64]) -> vec[i64]:
    for variable in variables:
        first, latest = v.slot(variable), v.slot(variable, _LATEST)
        following = fn.next(Value(stores[latest]))
        stores[latest] = 0
        for end in range(first, latest + 1):
            if not stores[end]:
                if end - first > 1:
                    _join(fn, stores, first, end - first, following)
                for slot in range(first, end):
                    stores[slot] = 0
                first = end + 1
    return vec[i64]()


def _join(fn: Function, stores: vec[i64], first: i64, count: i64, before: Value) -> None:
    kept = Value(stores[first])
    block = fn.block_of(kept)
    vector = fn.create(op.VECTOR, types.vector_of(types.F32, count), 0, 4, fn.address(kept))
    for element in range(count):
        store = Value(stores[first + element])
        fn.set_arg(vector, element, fn.arg(store, 0))
        fn.remove(store)
    fn.set_arg(kept, 0, vector)
    fn.insert(vector, block, before)
    fn.insert(kept, block, before)
