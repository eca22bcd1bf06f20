"""Finds the instructions that can run. Every call gets its own copy of the callee.

A place is an address in one such copy, its frame. A step is an instruction at a place.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.gcn import roles
from shaderlift.gcn.code import Code
from shaderlift.gcn.isa.instruction import Instruction
from shaderlift.gcn.targets import Targets
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.program import Program
from shaderlift.model import ShaderError
from shaderlift.model.limits import MAX_CALL_DEPTH, max_inlined

_CHANNELS: Final = 4


@final
class Frame:
    def __init__(self, caller: "Frame | None", call: i64, entry: i64, return_address: i64) -> None:
        self.caller: Final = caller
        self.call: Final = call
        self.entry: Final = entry
        self.return_address: Final = return_address
        self.steps: Final = IntMap()  # by address


@final
class Edge:
    """A way on from a step, which has yet to be followed."""

    def __init__(self, source: i64, taken: bool, frame: Frame, address: i64, parent: i64) -> None:
        self.source: Final = source
        self.taken: Final = taken
        self.frame: Final = frame
        self.address: Final = address
        self.parent: Final = parent


def _column(steps: i64) -> vec[i64]:
    return append(vec[i64](capacity=steps + 1), 0)


@final
class Trace:
    """Steps count from 1."""

    def __init__(self, program: Program, code: Code) -> None:
        self._code: Final = code
        self._targets: Final = Targets(program, code)
        self._instruction: Final = Instruction()
        self._max_steps: Final[i64] = max_inlined(len(program.shader.code))
        words: i64 = len(program.shader.code) >> 2
        self.count: i64 = 1
        self.addresses = _column(words)
        self.roles = _column(words)
        self.following = _column(words)  # the step that comes next, unless a branch is taken
        self.taken = _column(words)
        self.joins = vec[i64]()  # steps that do not only follow the one before
        self.returns: Final[set[int]] = set()
        self._parents = _column(words)  # the step from which each was first reached, passing over calls
        self._spill_registers: set[int] | None = None

        entry: i64 = program.shader.entry
        if not code.contains(entry):
            raise ShaderError("there is no code at the entry point", address=entry)
        self._pending: Final[list[Edge]] = [Edge(0, False, Frame(None, 0, entry, 0), entry, 0)]
        while self._pending:
            self._follow(self._pending.pop())

    def spill_registers(self) -> set[int]:
        """The VGPRs that only `v_writelane_b32` names as its result."""
        if self._spill_registers is None:
            i = self._instruction
            by_lane: set[int] = set()
            whole: set[int] = set()
            for step in range(1, self.count):
                self._code.decode(i, self.addresses[step])
                written = by_lane if i.row.mnemonic == "v_writelane_b32" else whole
                written.update(range(i.dst, i.dst + i.row.dst_type.words))
                if i.row.format in ("MUBUF", "MTBUF", "MIMG"):
                    words = i64(_CHANNELS) if i.row.format == "MIMG" else i.row.data_type.words
                    whole.update(range(i.vdata, i.vdata + words))
            self._spill_registers = by_lane - whole
        return self._spill_registers

    def _follow(self, edge: Edge) -> None:
        instruction, frame, address, parent = self._instruction, edge.frame, edge.address, edge.parent
        step = frame.steps.get(address)
        links = self.taken if edge.taken else self.following
        links[edge.source] = step or self.count
        if edge.source:
            self.joins = append(self.joins, step or self.count)
        while not step:
            self._code.decode(instruction, address)
            role = roles.role_of(instruction)
            parent = self._add(frame, address, role, parent)
            address += instruction.size
            if role >= roles.BRANCH:
                self._leave(parent, frame, address)
                return
            self._require(parent, address, False)
            step = frame.steps.get(address)
            self.following[parent] = step or self.count
            if step:
                self.joins = append(self.joins, step)

    def _add(self, frame: Frame, address: i64, role: i64, parent: i64) -> i64:
        step = self.count
        if step > self._max_steps:
            raise ShaderError(
                f"with calls inlined, the code passes the limit of {step - 1} instructions", address=address
            )
        self.count += 1
        frame.steps.put(address, step)
        self.addresses = append(self.addresses, address)
        self.roles = append(self.roles, role)
        self.following = append(self.following, 0)
        self.taken = append(self.taken, 0)
        self._parents = append(self._parents, parent)
        return step

    def _require(self, step: i64, address: i64, taken: bool) -> None:
        """Only a jump through a register may leave the shader's own code."""
        code, source = self._code, self.addresses[step]
        if not (code.is_own(address) if code.is_own(source) else code.contains(address)):
            message = "this branch leads out of the code" if taken else "the code ends with no s_endpgm"
            raise ShaderError(message, address=source)

    def _leave(self, step: i64, frame: Frame, after: i64) -> None:
        role, instruction = self.roles[step], self._instruction
        if role == roles.BRANCH or role == roles.JUMP:
            # Nothing attaches a debugger, so the branches that ask for one are never taken.
            if "cdbg" not in instruction.row.mnemonic:
                target = after + 4 * instruction.simm16
                self._require(step, target, True)
                self._pending.append(Edge(step, True, frame, target, step))
            if role == roles.BRANCH:
                self._require(step, after, False)
                self._pending.append(Edge(step, False, frame, after, step))
        elif role != roles.END:
            self._jump_to_register(step, frame, after)

    def _jump_to_register(self, step: i64, frame: Frame, after: i64) -> None:
        source, caller = self.addresses[step], frame.caller
        found = self._targets.find(self.addresses, self._parents, step, self._instruction.src0)
        if caller is not None and self.roles[step] != roles.CALL and found in (None, frame.return_address):
            self._require(frame.call, frame.return_address, False)
            self.returns.add(step)
            self._pending.append(Edge(step, True, caller, frame.return_address, frame.call))
            return
        if found is None:
            raise ShaderError("the target of this jump cannot be traced", address=source)
        target: i64 = found
        if not self._code.contains(target):
            where = f"{self._code.base + target:#x}"
            raise ShaderError(f"this jumps to {where}, where no code is known", address=source)
        if self.roles[step] == roles.CALL:
            _check_nesting(frame, target, source)
            frame = Frame(frame, step, target, after)
        self._pending.append(Edge(step, True, frame, target, step))


def _check_nesting(frame: Frame, callee: i64, call: i64) -> None:
    outer: Frame | None = frame
    depth: i64 = 0
    while outer is not None:
        if outer.entry == callee:
            raise ShaderError("this call is recursive", address=call)
        outer, depth = outer.caller, depth + 1
    if depth > MAX_CALL_DEPTH:
        raise ShaderError(f"calls are nested past the limit of {MAX_CALL_DEPTH}", address=call)
