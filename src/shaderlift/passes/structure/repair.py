"""Restores SSA form after `layout` has rewired the graph, by building it again where it broke."""

from typing import Final, final

from librt.vecs import append, vec

from shaderlift.ir import cfg
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.types import U32
from shaderlift.passes.structure.carriers import Carriers
from shaderlift.passes.structure.layout import Layout

# A variable is the pending target, or 2v for what an old value v holds, or 2v + 1 for what is
# on its way to the old phi v.
_PENDING: Final = 0


@final
class Repair:
    """Make one before the layout runs, while the phis still match their predecessors."""

    def __init__(self, fn: Function) -> None:
        self._fn: Final = fn
        self._operand_index: Final = IntMap()  # by edge, plus one
        self._phis = vec[Value]()
        for block in fn.order:
            phi = fn.first_phi(block)
            if phi:
                predecessors = fn.predecessors(block)
                for index in range(len(predecessors)):
                    self._operand_index.put(predecessors[index] << 32 | block, index + 1)
            while phi:
                self._phis = append(self._phis, phi)
                phi = fn.next(phi)

    def run(self, layout: Layout) -> None:
        fn = self._fn
        old_dominators = vec[Block]([home.dominator for home in fn.blocks])
        cfg.adopt_order(fn, layout.order)
        carriers = Carriers(fn)
        if len(layout.guards):
            self._fill_guards(carriers, layout)
        if len(self._phis):
            self._refill_phis(carriers, layout)
        if self._dominance_changed(old_dominators):
            self._repair_uses(carriers)
        carriers.finish()

    def _fill_guards(self, carriers: Carriers, layout: Layout) -> None:
        fn = self._fn
        ir = Builder(fn)
        for index in range(len(layout.jump_starts)):
            carriers.write(
                _PENDING, layout.jump_starts[index], ir.u32(fn.position(layout.jump_targets[index]))
            )
        for index in range(len(layout.guards)):
            guard = layout.guards[index]
            ir.at_end(guard)
            target = ir.u32(fn.position(layout.guard_targets[index]))
            fn.set_condition(guard, ir.ieq(carriers.read(_PENDING, guard, U32, layout.jump_starts), target))

    def _refill_phis(self, carriers: Carriers, layout: Layout) -> None:
        """Each operand travels in a variable from where its edge now sets out."""
        fn = self._fn
        is_old = zeros(fn.size)
        for phi in self._phis:
            is_old[phi] = 1
        starts: dict[Block, vec[Block]] = {}  # by target
        for index in range(len(layout.jump_starts)):
            target, start = layout.jump_targets[index], layout.jump_starts[index]
            operand = self._operand_index.get(layout.jump_sources[index] << 32 | target) - 1
            if operand >= 0:
                writers = starts[target] if target in starts else vec[Block]()
                # What has entered a loop is not on its way round it.
                header = fn.position(target)
                enters = len(writers) > 0 and fn.position(writers[-1]) < header < fn.position(start)
                starts[target] = append(append(writers, target) if enters else writers, start)
                phi = fn.first_phi(target)
                while phi:
                    if phi < len(is_old) and is_old[phi]:
                        carriers.write(
                            2 * phi + 1, start, self._available(carriers, fn.arg(phi, operand), start)
                        )
                        if enters:
                            carriers.write(2 * phi + 1, target, fn.undefined(fn.type(phi)))
                    phi = fn.next(phi)

        for phi in self._phis:
            block = fn.block_of(phi)
            operands = vec[Value]()
            for predecessor in fn.predecessors(block):
                operands = append(
                    operands, carriers.read(2 * phi + 1, predecessor, fn.type(phi), starts[block])
                )
            fn.set_args(phi, operands)
            carriers.adopt(phi)

    def _dominance_changed(self, old_dominators: vec[Block]) -> bool:
        for block in range(len(old_dominators)):
            dominator = old_dominators[block]
            if dominator and not self._fn.dominates(dominator, Block(block)):
                return True
        return False

    def _repair_uses(self, carriers: Carriers) -> None:
        fn = self._fn
        for block in fn.order:
            value = fn.first(block)
            while value:
                for index in range(fn.arg_count(value)):
                    fn.set_arg(value, index, self._available(carriers, fn.arg(value, index), block))
                value = fn.next(value)
            fn.set_condition(block, self._available(carriers, fn.condition(block), block))

    def _available(self, carriers: Carriers, value: Value, block: Block) -> Value:
        """The value as `block` can see it: through phis, if its own block no longer dominates."""
        fn = self._fn
        home = fn.block_of(value)
        if not home or fn.dominates(home, block):
            return value
        carriers.write(2 * value, home, value)
        return carriers.read(2 * value, block, fn.type(value), vec[Block]([home]))
