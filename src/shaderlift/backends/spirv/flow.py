"""Emits the structured statements as SPIR-V's blocks and merges.

Phis are deferred, and patched at the end, so labels are the only forward references.
"""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.backends.spirv.emitter import Emitter
from shaderlift.backends.spirv.instructions import emit_instruction
from shaderlift.ir import opcodes as op
from shaderlift.ir import syntax
from shaderlift.ir.function import zeros
from shaderlift.ir.handles import NO_BLOCK, Block, Value
from shaderlift.spirv import spv


@final
class _Loop:
    def __init__(self, header: Block, merge: i64, latch: i64) -> None:
        self.header = header
        self.merge = merge
        self.latch = latch  # the continue target, through which all back edges go


@final
class Flow:
    def __init__(self, e: Emitter, statements: syntax.Syntax) -> None:
        self._e: Final = e
        self._fn: Final = e.fn
        self._module: Final = e.module
        self._kinds = statements.kinds
        self._blocks = statements.blocks
        self._labels = zeros(e.fn.block_count())
        self._last_labels = zeros(e.fn.block_count())  # from which each block's edges leave
        self._skipped = zeros(e.fn.block_count())  # empty arms, which a branch has gone straight through
        # Merges whose last edge, with its arm skipped, has become the farthest.
        self._lacks_else = zeros(e.fn.block_count())
        self._ends = self._match_ends()
        self._loops: list[_Loop] = []
        self._phis = vec[Value]()  # but for those of loop headers

    def emit(self) -> None:
        for index in range(len(self._kinds)):
            kind, block = self._kinds[index], self._blocks[index]
            if kind == syntax.BLOCK and not self._skipped[block]:
                self._block(index, block)
            elif kind == syntax.LOOP:
                merge = self._block_at(self._ends[index] + 1)
                self._loops.append(
                    _Loop(
                        block, self._label(merge) if merge else self._module.new_id(), self._module.new_id()
                    )
                )
            elif kind == syntax.END_LOOP:
                self._end_loop(self._loops.pop(), self._block_at(index + 1))
        for phi in self._phis:
            self._patch(self._e.ids[phi], phi, 0)

    def _match_ends(self) -> vec[i64]:
        ends, open = zeros(len(self._kinds)), vec[i64]()
        for index in range(len(self._kinds)):
            kind = self._kinds[index]
            if kind == syntax.IF or kind == syntax.UNLESS or kind == syntax.LOOP:
                open = append(open, index)
            elif kind == syntax.END_IF or kind == syntax.END_LOOP:
                open, start = pop(open)
                ends[start] = index
        return ends

    def _block_at(self, index: i64) -> Block:
        return (
            self._blocks[index]
            if index < len(self._kinds) and self._kinds[index] == syntax.BLOCK
            else NO_BLOCK
        )

    def _label(self, block: Block) -> i64:
        if not self._labels[block]:
            self._labels[block] = self._module.new_id()
        return self._labels[block]

    def _block(self, index: i64, block: Block) -> None:
        e, fn, module = self._e, self._fn, self._module
        previous = self._kinds[index - 1] if index else -1
        if previous != syntax.BLOCK:  # or else it simply goes on from that one
            module.label(self._label(block))
        is_header = previous == syntax.LOOP
        phi = fn.first_phi(block)
        while phi:
            e.ids[phi] = module.deferred_phi(e.type_of(phi), zeros(2 if is_header else fn.arg_count(phi)))
            if not is_header:
                self._phis = append(self._phis, phi)
            phi = fn.next(phi)
        if is_header:
            body, loop = module.new_id(), self._loops[-1]
            module.void3(spv.OpLoopMerge, loop.merge, loop.latch, spv.LoopControlMaskNone)
            module.void1(spv.OpBranch, body)
            module.label(body)

        ids = e.ids
        value = fn.first(block)
        while value:
            ids[value] = emit_instruction(e, value)
            value = fn.next(value)
        self._last_labels[block] = module.current_label

        following = self._kinds[index + 1]
        if following == syntax.IF or following == syntax.UNLESS:
            self._branch(index + 1, block)
        elif following == syntax.RETURN:
            module.void0(spv.OpKill if fn.opcode(fn.last(block)) == op.KILL else spv.OpReturn)
        elif following != syntax.BLOCK:
            module.void1(spv.OpBranch, self._destination(block, following))

    def _destination(self, block: Block, following: i64) -> i64:
        return self._loops[-1].latch if following == syntax.REPEAT else self._label(self._fn.taken(block))

    def _branch(self, index: i64, block: Block) -> None:
        fn, module = self._fn, self._module
        end = self._ends[index]
        swapped = self._kinds[index] == syntax.UNLESS
        first, second = (
            (fn.not_taken(block), fn.taken(block)) if swapped else (fn.taken(block), fn.not_taken(block))
        )
        first_label, second_label = self._label(first), self._label(second)
        merge = self._block_at(end + 1)

        leaves = self._kinds[index + 2]
        if end == index + 3 and not fn.first(first) and (leaves == syntax.BREAK or leaves == syntax.REPEAT):
            # A conditional break or continue needs no merge.
            first_label = self._skip(first, leaves)
        else:
            if self._kinds[end - 2] == syntax.ELSE and not fn.first(second):
                second_label = self._skip(second, syntax.END_IF)
                self._lacks_else[merge] = 1
            elif leaves == syntax.ELSE and not fn.first(first):
                first_label = self._skip(first, syntax.END_IF)
            module.void2(spv.OpSelectionMerge, self._label(merge), spv.SelectionControlMaskNone)
        if swapped:
            first_label, second_label = second_label, first_label
        module.void3(spv.OpBranchConditional, self._e.id(fn.condition(block)), first_label, second_label)

    def _skip(self, arm: Block, following: i64) -> i64:
        self._skipped[arm] = 1
        self._last_labels[arm] = self._module.current_label
        return self._destination(arm, following)

    def _end_loop(self, loop: _Loop, after: Block) -> None:
        """A header's phis have one operand for the entry, and one for the latch, which merges the rest."""
        e, fn, module = self._e, self._fn, self._module
        module.label(loop.latch)
        phi = fn.first_phi(loop.header)
        while phi:
            if fn.arg_count(phi) == 2:
                repeated = self._operand(phi, 1)
            else:
                repeated = module.deferred_phi(e.type_of(phi), zeros(fn.arg_count(phi) - 1))
                self._patch(repeated, phi, 1)
            module.patch_phi(e.ids[phi], 0, self._operand(phi, 0))
            module.patch_phi_label(e.ids[phi], 0, self._last_labels[fn.predecessors(loop.header)[0]])
            module.patch_phi(e.ids[phi], 1, repeated)
            module.patch_phi_label(e.ids[phi], 1, loop.latch)
            phi = fn.next(phi)
        module.void1(spv.OpBranch, self._label(loop.header))
        if not after:
            module.label(loop.merge)
            module.void0(spv.OpUnreachable)

    def _operand(self, phi: Value, index: i64) -> i64:
        value = self._fn.arg(phi, index)
        return (
            self._module.undef(self._e.type_of(phi))
            if self._fn.opcode(value) == op.UNDEFINED
            else self._e.id(value)
        )

    def _patch(self, id: i64, phi: Value, first: i64) -> None:
        """Fills a SPIR-V phi from an IR phi's operands, from `first` on."""
        block = self._fn.block_of(phi)
        predecessors = self._fn.predecessors(block)
        for index in range(first, len(predecessors)):
            place = (index - first + self._lacks_else[block]) % (len(predecessors) - first)
            self._module.patch_phi(id, place, self._operand(phi, index))
            self._module.patch_phi_label(id, place, self._last_labels[predecessors[index]])
