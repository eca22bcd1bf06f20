"""Readlane elimination: gives back the scalars that a compiler has spilled to the lanes of a register.

A read of a constant lane follows the chain of writes back to the one for that lane. Where the chain meets
a phi, the lane gets a phi of its own. It is built before its operands are known, which is what closes
loops; if one of them then proves to be unknown, so is every phi and read that depends on it, and those
reads stay. Each value is visited once for each lane, so the time is linear.

Writes are left alone: those that nothing reads any more are dead code. The pass must run while
the whole wave still goes round every loop together.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import remove_trivial_phis
from shaderlift.ir.types import U32
from shaderlift.passes.analysis.uniformity import Uniformity
from shaderlift.passes.cleanup.simplify import simplify

_LANE_BITS: Final = 6
_UNKNOWN: Final = -1


def eliminate_readlanes(program: Program) -> None:
    fn = program.fn
    if not fn.families & op.LANES:
        return
    reads = vec[Value]([value for value in fn.find(op.LANES) if fn.opcode(value) == op.READ_LANE])
    if not len(reads):
        return
    tracer = _Tracer(fn)
    scalars = vec[Value]([tracer.scalar_of(read) for read in reads])
    phis = tracer.finish()
    ir = Builder(fn)
    for index in range(len(reads)):
        if tracer.is_known(scalars[index]):
            ir.at(reads[index])
            fn.replace(reads[index], ir.bitcast(U32, fn.resolve(scalars[index])))
    for phi in phis:
        for index in range(fn.arg_count(phi)):
            ir.at_end(fn.predecessors(fn.block_of(phi))[index])
            fn.set_arg(phi, index, ir.bitcast(U32, fn.arg(phi, index)))
    remove_trivial_phis(fn, phis)
    simplify(program)


@final
class _Tracer:
    def __init__(self, fn: Function) -> None:
        self._fn: Final = fn
        self._uniformity: Final = Uniformity(fn)
        self._scalars: Final = IntMap()  # by register and lane
        self._phis = vec[Value]()  # those of single lanes; until `finish`, imm is the register and lane
        self._users: Final[dict[Value, list[Value]]] = {}  # the phis that have a value as an operand

    def scalar_of(self, read: Value) -> Value:
        """What a read gives, if `is_known` says so after `finish`."""
        fn = self._fn
        register, lane = fn.arg(read, 0), fn.arg(read, 1)
        if fn.is_constant(lane):
            return self._trace(register, fn.imm(lane))
        return register if self._uniformity.is_uniform(register) else NONE

    def finish(self) -> vec[Value]:
        """Completes the phis, and gives those that are known."""
        done: i64 = 0
        while done < len(self._phis):
            self._complete(self._phis[done])
            done += 1
        self._drop_unknown_phis()
        return vec[Value]([phi for phi in self._phis if self.is_known(phi)])

    def is_known(self, scalar: Value) -> bool:
        fn = self._fn
        return scalar != NONE and (fn.opcode(scalar) != op.PHI or fn.block_of(scalar) != 0)

    def _trace(self, register: Value, lane: i64) -> Value:
        """The scalar in a lane, or NONE. The answer is noted all along the chain."""
        end = register
        while not self._scalars.get(end << _LANE_BITS | lane):
            earlier = self._unchanged_from(end, lane)
            if not earlier:
                self._scalars.put(end << _LANE_BITS | lane, self._origin(end, lane) or _UNKNOWN)
                break
            end = earlier
        scalar = self._scalars.get(end << _LANE_BITS | lane)
        while register != end:
            self._scalars.put(register << _LANE_BITS | lane, scalar)
            register = self._unchanged_from(register, lane)
        return NONE if scalar == _UNKNOWN else Value(scalar)

    def _unchanged_from(self, register: Value, lane: i64) -> Value:
        """The operand that has the same bits in that lane, or NONE."""
        fn = self._fn
        if fn.opcode(register) == op.WRITE_LANE:
            written = fn.arg(register, 1)
            return fn.arg(register, 0) if fn.is_constant(written) and fn.imm(written) != lane else NONE
        return fn.arg(register, 0) if fn.opcode(register) == op.BITCAST else NONE

    def _origin(self, register: Value, lane: i64) -> Value:
        """The scalar that the instruction at a chain's end puts in a lane, or NONE."""
        fn = self._fn
        if fn.opcode(register) == op.WRITE_LANE:
            return fn.arg(register, 2) if fn.is_constant(fn.arg(register, 1)) else NONE
        if self._uniformity.is_uniform(register):
            return register
        # Where lanes arrive by different edges, a phi would choose by the reader's edge, not the lane's.
        if fn.opcode(register) != op.PHI or self._uniformity.is_divergent_join(fn.block_of(register)):
            return NONE
        phi = fn.add_phi(fn.block_of(register), U32)
        fn.set_imm(phi, register << _LANE_BITS | lane)
        self._phis = append(self._phis, phi)
        return phi

    def _complete(self, phi: Value) -> None:
        fn = self._fn
        register, lane = Value(fn.imm(phi) >> _LANE_BITS), fn.imm(phi) & (1 << _LANE_BITS) - 1
        fn.set_imm(phi, 0)
        for index in range(fn.arg_count(phi)):
            scalar = self._trace(fn.arg(register, index), lane)
            fn.set_arg(phi, index, scalar)
            if not scalar or fn.opcode(scalar) == op.PHI:
                self._users.setdefault(scalar, []).append(phi)

    def _drop_unknown_phis(self) -> None:
        unknown = vec[Value]([NONE])
        while len(unknown):
            unknown, scalar = pop(unknown)
            for phi in self._users.get(scalar, []):
                if self.is_known(phi):
                    self._fn.remove(phi)
                    unknown = append(unknown, phi)
