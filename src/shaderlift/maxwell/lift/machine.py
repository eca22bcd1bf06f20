"""The guest's registers, predicates and flags, as the instruction being lifted sees them."""

from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.types import BOOL, F32, U32
from shaderlift.maxwell.code import Code
from shaderlift.maxwell.header import Header
from shaderlift.maxwell.isa import encoding as kinds
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.decoder import ENCODINGS
from shaderlift.maxwell.isa.fields import PT, RZ
from shaderlift.model import ShaderError
from shaderlift.model.limits import LAST_BANK

BANKS: Final[i64] = LAST_BANK + 1

# The SSA variables after the registers.
PREDICATES: Final = 256
ZERO: Final = 264
SIGN: Final = 265
CARRY: Final = 266
OVERFLOW: Final = 267
BARRIER_COUNT: Final = 268
BARRIER_TRUTH: Final = 269
LOW_ADDRESS: Final = 270  # what the last LEA computed, for the LEA.HI that completes it
HANDED_OVER: Final = 512  # by slot, what VertexA has stored for VertexB


@final
class TopProduct:
    """The operands of an XMAD of two high halves, which may be a part of a product's high word."""

    def __init__(self, block: Block, a: Value, b: Value, c: Value, signed: bool) -> None:
        self.block: Final = block
        self.a: Final = a
        self.b: Final = b
        self.c: Final = c
        self.signed: Final = signed


@final
class Machine:
    def __init__(self, program: Program, instructions: i64) -> None:
        self.program: Final = program
        self.fn: Final = program.fn
        self.ir: Final = Builder(program.fn, 2 * instructions)
        self.ssa: Final = Ssa(program.fn, 32 + min(instructions, 16 * len(program.fn.order)))
        self.exact_floats: Final = program.profile.float_mode == "exact"
        self.code: Code | None = None
        self.encoding = ENCODINGS[0]
        self.word: i64 = 0
        self.condition = NONE  # writes take effect only where this holds
        self.known_true = NONE  # results matter only where this holds
        self.attribute_addresses: dict[int, int] = {}  # the guest's address for each location in use
        self.in_vertex_a = False
        self.reads_only_carry = False  # of the condition code, anywhere in the program
        self.handed_over: Final[set[int]] = set()  # the slots that VertexA stores to
        self.top_products: Final[dict[Value, TopProduct]] = {}  # by their results
        self._compiled_banks: i64 = 0
        for bank in program.shader.constants:
            self._compiled_banks |= 1 << bank

    # The instruction.

    def get(self, name: i64) -> i64:
        return self.encoding.field(self.word, name)

    def flag(self, name: i64) -> bool:
        return self.encoding.field(self.word, name) != 0

    def refusal(self, reason: str) -> ShaderError:
        return ShaderError(reason, address=self.ir.address)

    def require_stage(self, stages: str) -> None:
        if self.program.stage not in stages:
            raise self.refusal(f"a {self.program.stage} shader cannot do this")

    def header(self) -> Header:
        header = None if self.code is None else self.code.header
        if header is None:
            raise self.refusal("a compute shader cannot do this")
        return header

    def unknown(self, type: i64) -> Value:
        return self.ir.build(op.UNKNOWN, type, 0)

    # State.

    def read(self, variable: i64, type: i64) -> Value:
        """Whichever type it holds; `type` is only a preference."""
        value = self.ssa.read(variable, self.ir.block, type)
        return self._where_true(value) if self.known_true and self.fn.opcode(value) == op.SELECT else value

    def _where_true(self, selection: Value) -> Value:
        """Looks through the selection that an earlier write under the same guard made."""
        fn, truth = self.fn, self.known_true
        condition = fn.arg(selection, 0)
        if condition == truth:
            return fn.arg(selection, 1)
        if fn.opcode(truth) == op.NOT and fn.arg(truth, 0) == condition:
            return fn.arg(selection, 2)
        return selection

    def write(self, variable: i64, value: Value) -> None:
        ir = self.ir
        if self.condition:
            type = self.fn.type(value)
            value = ir.select(
                self.condition, value, ir.bitcast(type, self.ssa.read(variable, ir.block, type))
            )
        self.ssa.write(variable, ir.block, value)

    def register(self, number: i64, type: i64 = U32) -> Value:
        if number >= RZ:
            return self.fn.constant(type, 0)
        return self.ir.bitcast(type, self.read(number, type))

    def pair(self, number: i64, type: i64) -> Value:
        return self.ir.pack(type, self.register(number), self.register(number + 1))

    def set_register(self, number: i64, value: Value) -> None:
        if number < RZ:
            self.write(number, value)

    def set_pair(self, number: i64, value: Value) -> None:
        self.set_register(number, self.ir.low(value))
        self.set_register(number + 1, self.ir.high(value))

    def predicate(self, name: i64, negation: i64) -> Value:
        number = self.get(name)
        if number == PT:
            return self.ir.boolean(not self.flag(negation))
        return self.ir.not_if(self.flag(negation), self.read(PREDICATES + number, BOOL))

    def set_predicate(self, name: i64, value: Value) -> None:
        if self.get(name) != PT:
            self.write(PREDICATES + self.get(name), value)

    def guard(self) -> Value:
        """NONE for an instruction that has none."""
        if self.get(f.GUARD) == PT and not self.flag(f.GUARD_NOT):
            return NONE
        return self.predicate(f.GUARD, f.GUARD_NOT)

    def constant(self, bank: i64, offset: Value, type: i64 = U32) -> Value:
        """The word at a byte offset, which lies within the bank."""
        if bank >= BANKS:
            raise self.refusal(f"there is no constant bank {bank}")
        if self._compiled_banks >> bank & 1 and self.fn.is_constant(offset):
            return self.fn.constant(
                type, self.program.guest.compiled_constant(bank, self.fn.imm(offset) & ~3) or 0
            )
        return self.ir.build(op.LOAD_CONSTANT, type, bank, offset)

    # Operands. A 64-bit type reads a pair of registers or constants.

    def a(self, type: i64 = U32) -> Value:
        return self._operand(kinds.REGISTER, f.RA, f.UNNAMED, type)

    def b(self, type: i64 = U32) -> Value:
        return self._operand(self.encoding.b_kind, f.RB, f.IMMEDIATE, type)

    def c(self, type: i64 = U32) -> Value:
        return self._operand(self.encoding.c_kind, f.RC, f.IMMEDIATE_C, type)

    def pa(self) -> Value:
        return self.predicate(f.PA, f.PA_NOT)

    def _operand(self, kind: i64, register: i64, immediate: i64, type: i64) -> Value:
        if type != U32 and type != F32:
            return self._long_operand(kind, register, immediate, type)
        if kind == kinds.REGISTER:
            return self.register(self.get(register), type)
        if kind == kinds.CONSTANT:
            return self.constant(self.get(f.BANK), self.ir.u32(self.get(f.BANK_OFFSET)), type)
        return self.fn.constant(type, self.get(immediate))

    def _long_operand(self, kind: i64, register: i64, immediate: i64, type: i64) -> Value:
        ir = self.ir
        if kind == kinds.REGISTER:
            return self.pair(self.get(register), type)
        if kind == kinds.CONSTANT:
            bank, offset = self.get(f.BANK), self.get(f.BANK_OFFSET)
            # At an odd word, that word is the high half, as an immediate is.
            low = ir.u32(0) if offset & 4 else self.constant(bank, ir.u32(offset))
            return ir.pack(type, low, self.constant(bank, ir.u32(offset | 4)))
        return ir.pack(type, ir.u32(0), ir.u32(self.get(immediate)))

    def set_d(self, value: Value) -> None:
        type = self.fn.type(value)
        if type == U32 or type == F32:
            self.set_register(self.get(f.RD), value)
        else:
            self.set_pair(self.get(f.RD), value)


Lifter = Callable[[Machine], None]
Lifters = dict[str, Lifter]  # by mnemonics, with spaces between them
