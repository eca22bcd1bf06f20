"""SSA construction (Braun et al., "Simple and Efficient Construction of Static Single Assignment Form").

The graph is known beforehand, and its blocks are filled in order, so a block is sealed as soon as its
last predecessor is behind us. The paper's recursion is an explicit stack of unfinished phis.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.int_map import IntMap


@final
class Ssa:
    """Turns numbered variables into values.

    A variable may hold values of different types of one width, as a register does. `read` gives whichever
    it holds; a phi has the type that it was first read as, and `finish` casts its operands to that.
    """

    def __init__(self, fn: Function, expected: i64 = 0) -> None:
        """`expected` is about how many pairs of a variable and a block there will be."""
        self.fn: Final = fn
        self.filling: i64 = len(fn.order)  # the position of the first block that is not complete
        self._definitions: Final = IntMap(expected)
        self._stack = vec[Value]()  # phis whose operands are being read; imm counts those done
        self._waiting = vec[Value]()  # phis in blocks that are not sealed; imm is the variable
        self._phis = vec[Value]()

    def write(self, variable: i64, block: Block, value: Value) -> None:
        self._definitions.put(variable << 32 | block, value)

    def read(self, variable: i64, block: Block, type: i64) -> Value:
        """The variable's value at the end of a block, as far as that is filled."""
        value = Value(self._definitions.get(variable << 32 | block))
        if not value:
            value = self._search(variable, block, type)
            self._complete_stack(variable)
        return self.fn.resolve(value)

    def adopt(self, phi: Value) -> None:
        """Has `finish` treat a phi from elsewhere as one of its own."""
        self._phis = append(self._phis, phi)

    def finish(self) -> None:
        """Completes all phis, once every block is filled."""
        fn = self.fn
        self.filling = len(fn.order)
        for phi in self._waiting:
            variable = fn.imm(phi)
            fn.set_imm(phi, 0)
            self._stack = append(self._stack, phi)
            self._complete_stack(variable)
        if len(self._phis):
            remove_trivial_phis(fn, self._phis)
            self._cast_operands()

    def _search(self, variable: i64, start: Block, type: i64) -> Value:
        """Climbs to a definition or a join, where it leaves a phi to be completed."""
        fn = self.fn
        block = start
        while True:
            value = Value(self._definitions.get(variable << 32 | block))
            if value:
                break
            predecessors = fn.predecessors(block)
            if not len(predecessors):
                value = fn.undefined(type)
                break
            if len(predecessors) > 1:
                value = self._open_phi(variable, block, type)
                break
            block = predecessors[0]
        while True:
            self.write(variable, start, value)
            if start == block:
                return value
            start = fn.predecessors(start)[0]

    def _open_phi(self, variable: i64, block: Block, type: i64) -> Value:
        fn = self.fn
        phi = fn.add_phi(block, type)
        if fn.position(fn.predecessors(block)[-1]) < self.filling:
            self._stack = append(self._stack, phi)
        else:
            fn.set_imm(phi, variable)
            self._waiting = append(self._waiting, phi)
        return phi

    def _complete_stack(self, variable: i64) -> None:
        fn = self.fn
        while len(self._stack):
            phi = self._stack[-1]
            done = fn.imm(phi)
            if done < fn.arg_count(phi):
                fn.set_imm(phi, done + 1)
                predecessor = fn.predecessors(fn.block_of(phi))[done]
                fn.set_arg(phi, done, self._search(variable, predecessor, fn.type(phi)))
            else:
                self._stack, phi = pop(self._stack)
                fn.set_imm(phi, 0)
                if not remove_if_trivial(fn, phi):
                    self._phis = append(self._phis, phi)

    def _cast_operands(self) -> None:
        fn = self.fn
        ir = Builder(fn)
        for phi in self._phis:
            if fn.opcode(phi) == op.PHI:
                for index in range(fn.arg_count(phi)):
                    ir.at_end(fn.predecessors(fn.block_of(phi))[index])
                    fn.set_arg(phi, index, ir.bitcast(fn.type(phi), fn.arg(phi, index)))


def remove_trivial_phis(fn: Function, phis: vec[Value]) -> None:
    """Sweeps to and fro, since removing one phi can make both earlier and later ones trivial."""
    forward = changed = True
    while changed:
        changed = False
        for step in range(len(phis)):
            phi = phis[step if forward else len(phis) - 1 - step]
            if fn.opcode(phi) == op.PHI and remove_if_trivial(fn, phi):
                changed = True
        forward = not forward
    if len(phis) > 1 and not cfg.is_reducible(fn):
        _remove_phi_cycles(fn)


def _remove_phi_cycles(fn: Function) -> None:
    """In a loop with several entries, phis can hand one value round although none of them is trivial.

    Each is taken to be that value until an operand shows otherwise.
    """
    phis = vec[Value]([value for value in fn.instructions() if fn.opcode(value) == op.PHI])
    sources, distinct = IntMap(), IntMap()
    too_hopeful = True
    while too_hopeful:
        sources, too_hopeful = IntMap(), False
        for phi in phis:
            sources.put(phi, phi if distinct.get(phi) else _common_source(fn, phi, sources))
        for phi in phis:
            if sources.get(phi) != phi and _common_source(fn, phi, sources) == phi:
                distinct.put(phi, 1)
                too_hopeful = True
    for phi in phis:
        if sources.get(phi) != phi:
            for index in range(fn.arg_count(phi)):
                fn.set_arg(phi, index, Value(sources.get(phi)))
            remove_if_trivial(fn, phi)


def _common_source(fn: Function, phi: Value, sources: IntMap) -> Value:
    """The phi itself if its operands differ. Those that are yet to be visited agree with anything."""
    common = NONE
    for index in range(fn.arg_count(phi)):
        source = _bits_of(fn, fn.arg(phi, index))
        if fn.opcode(source) == op.PHI:
            source = Value(sources.get(source))
        if source and common and source != common:
            return phi
        common = source or common
    return common


def _bits_of(fn: Function, value: Value) -> Value:
    while fn.opcode(value) == op.BITCAST:
        value = fn.arg(value, 0)
    return value


def remove_if_trivial(fn: Function, phi: Value) -> bool:
    """Replaces a phi that merges only one value's bits with itself, or with garbage."""
    block, type = fn.block_of(phi), fn.type(phi)
    only = NONE
    for index in range(fn.arg_count(phi)):
        value = _bits_of(fn, fn.arg(phi, index))
        if value == phi or value == only or fn.opcode(value) == op.UNDEFINED:
            continue
        if only:
            return False
        only = value
    if not only:
        only = fn.undefined(type)
    elif fn.is_constant(only):
        only = fn.constant(type, fn.imm(only))
    elif fn.block_of(only) == block or not fn.dominates(fn.block_of(only), block):
        return False
    elif fn.type(only) != type:
        cast = fn.create(op.BITCAST, type, 0, 1, fn.address(only))
        fn.set_arg(cast, 0, only)
        fn.insert(cast, block, fn.first(block))
        only = cast
    fn.replace(phi, only)
    return True
