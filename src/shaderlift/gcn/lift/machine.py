"""The guest's registers, as the instruction being lifted sees them in one lane.

Every invocation runs all scalar code, and holds its own copy of the SGPRs. A mask is a u64.
"""

from collections.abc import Callable
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.gcn.isa import operands as o
from shaderlift.gcn.isa.instruction import Instruction
from shaderlift.gcn.trace import Trace
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.types import BOOL, F64, U32, U64
from shaderlift.model import ShaderError

WAVE_SIZE: Final = 64
USER_DATA_BANK: Final = 0
LDS_IN_RANGE: Final = "LDS addresses lie within the group's share, and below the limit in M0"
_USUAL_RSRC1: Final = 0xC0 << 12 | 63  # round to nearest, flush the denormals of singles, and all VGPRs


@final
class Machine:
    def __init__(self, program: Program, trace: Trace, rsrc1_name: str) -> None:
        self.program: Final = program
        self.trace: Final = trace
        self.fn: Final = program.fn
        words: i64 = len(program.shader.code) >> 2
        self.ir: Final = Builder(program.fn, 32 + 2 * words)
        self.ssa: Final = Ssa(program.fn, 32 + min(2 * words, 32 * len(program.fn.order)))
        self.exact_floats: Final = program.profile.float_mode == "exact"
        rsrc1: i64 = program.shader.registers.get(rsrc1_name, _USUAL_RSRC1)
        self.vgpr_count: Final[i64] = 4 * ((rsrc1 & 63) + 1)
        self.float_mode: i64 = rsrc1 >> 12 & 0xFF  # the low byte of the MODE register
        self.instruction: Final = Instruction()
        self.guarded = False  # the block runs only in active lanes, so VGPR writes need no selection
        self._active = NONE
        # What the active lanes' VGPRs hold now. It meets the other lanes' only when EXEC may change.
        self._unmerged = vec[Value]()
        self._unmerged_numbers = vec[i64]()

    def enter(self, block: Block, guarded: bool) -> None:
        self.ir.at_end(block)
        self.guarded = guarded
        self._active = NONE

    def leave(self) -> None:
        if self.fn.taken(self.ir.block):
            self._merge_all()
        else:
            self._unmerged, self._unmerged_numbers = vec[Value](), vec[i64]()

    def _merge_all(self) -> None:
        for number in self._unmerged_numbers:
            self._merge(number)
        self._unmerged_numbers = vec[i64]()

    def _merge(self, number: i64) -> None:
        ir, value = self.ir, self._unmerged_value(number)
        if value:
            self._unmerged[number - o.VGPR] = NONE
            old = self.variable(number, self.fn.type(value))
            self.ssa.write(number, ir.block, ir.select(self.active(), value, old))

    def _unmerged_value(self, number: i64) -> Value:
        index = number - o.VGPR
        return self._unmerged[index] if 0 <= index < len(self._unmerged) else NONE

    def refusal(self, reason: str) -> ShaderError:
        return ShaderError(reason, address=self.ir.address)

    def require_stage(self, stages: str) -> None:
        if self.program.stage not in stages:
            raise self.refusal(f"a {self.program.stage} shader cannot do this")

    def unknown(self, type: i64) -> Value:
        return self.ir.build(op.UNKNOWN, type, 0)

    # Operands, by their numbers in `operands`. A 64-bit type reads or writes a pair.

    def read(self, operand: i64, type: i64 = U32, signed: bool = False) -> Value:
        """A VGPR's value is right in active lanes only. `signed` says how a literal grows to 64 bits."""
        if o.ZERO <= operand < o.VGPR:
            return self._special(operand, type, signed)
        if type == U64 or type == F64:
            return self.ir.pack(type, self._register(operand, U32), self._register(operand + 1, U32))
        return self._register(operand, type)

    def write(self, operand: i64, value: Value) -> None:
        """A VGPR changes in active lanes only."""
        type = self.fn.type(value)
        if type == U64 or type == F64:
            self._set_register(operand, self.ir.low(value))
            self._set_register(operand + 1, self.ir.high(value))
        else:
            self._set_register(operand, value)

    def src0(self, type: i64 = U32) -> Value:
        """Like `src1` and `src2`, without modifiers."""
        return self.read(self.instruction.src0, type, self.instruction.row.src0_type.is_signed)

    def src1(self, type: i64 = U32) -> Value:
        return self.read(self.instruction.src1, type, self.instruction.row.src1_type.is_signed)

    def src2(self, type: i64 = U32) -> Value:
        return self.read(self.instruction.src2, type, self.instruction.row.src2_type.is_signed)

    def set_dst(self, value: Value) -> None:
        self.write(self.instruction.dst, value)

    # Variables, whatever EXEC is: for what crosses lanes, for the entry state, and for spare variables.

    def variable(self, number: i64, type: i64 = U32) -> Value:
        self._merge(number)
        return self.ir.bitcast(type, self.ssa.read(number, self.ir.block, type))

    def set_variable(self, number: i64, value: Value) -> None:
        self._merge(number)
        self.ssa.write(number, self.ir.block, value)

    def scc(self) -> Value:
        return self.ssa.read(o.SCC, self.ir.block, BOOL)

    def set_scc(self, truth: Value) -> None:
        self.ssa.write(o.SCC, self.ir.block, truth)

    # Masks.

    def active(self) -> Value:
        """This lane's bit of EXEC."""
        if not self._active:
            self._active = self.lane_bit(o.EXEC)
        return self._active

    def lane_bit(self, operand: i64) -> Value:
        return self.ir.build(op.LANE_BIT, BOOL, 0, self.read(operand, U64))

    def ballot(self, truth: Value) -> Value:
        """The mask of the active lanes in which something holds."""
        truth = self.ir.and_(truth, self.active())
        if truth == self.ir.boolean(False):
            return self.fn.constant(U64, 0)
        return self.ir.build(op.BALLOT, U64, 0, truth)

    def any_lane(self, mask: Value) -> Value:
        return self.ir.ine(mask, self.fn.constant(U64, 0))

    def _register(self, number: i64, type: i64) -> Value:
        fn = self.fn
        if number >= o.END:
            raise self.refusal("an operand lies past the last VGPR")
        value = self._unmerged_value(number) or self.ssa.read(number, self.ir.block, type)
        # An earlier write under the same EXEC has reached every lane that matters now.
        if number >= o.VGPR and fn.opcode(value) == op.SELECT:
            active = self.active()
            if fn.arg(value, 0) == active:
                value = fn.arg(value, 1)
            elif fn.opcode(active) == op.NOT and fn.arg(value, 0) == fn.arg(active, 0):
                value = fn.arg(value, 2)
        return self.ir.bitcast(type, value)

    def _set_register(self, number: i64, value: Value) -> None:
        if number < o.VGPR:
            if number >= o.EXEC:
                self._merge_all()
                self._active = NONE
        elif number >= o.END:
            raise self.refusal("a result lies past the last VGPR")
        elif not self.guarded:
            active = self.active()
            if not (self.fn.is_constant(active) and self.fn.imm(active)):
                self._write_active_lanes(number, value)
                return
        self.ssa.write(number, self.ir.block, value)

    def _write_active_lanes(self, number: i64, value: Value) -> None:
        if not len(self._unmerged):
            self._unmerged = vec[Value]([NONE] * (o.END - o.VGPR))
        index = number - o.VGPR
        if not self._unmerged[index]:
            self._unmerged_numbers = append(self._unmerged_numbers, number)
        self._unmerged[index] = value

    def _special(self, operand: i64, type: i64, signed: bool) -> Value:
        ir, wide = self.ir, type == U64 or type == F64
        if o.is_inline(operand):
            return self.fn.constant(type, o.inline_value(operand, 64 if wide else 32))
        if operand == o.LITERAL:
            literal = self.instruction.literal
            extended = (literal ^ 0x8000_0000) - 0x8000_0000
            return self.fn.constant(type, extended << 32 if type == F64 else extended if signed else literal)
        if operand == o.LDS_DIRECT:
            if wide or self.instruction.row.format[0] != "V" or self.instruction.src0 != operand:
                raise self.refusal("lds_direct can only be the first word that a vector instruction reads")
            return ir.bitcast(type, self._direct_word())
        if operand == o.SCC:
            truth = self.scc()
        else:
            truth = ir.not_(self.any_lane(self.read(o.VCC if operand == o.VCCZ else o.EXEC, U64)))
        return ir.select(truth, self.fn.constant(type, 1), self.fn.constant(type, 0))

    def _direct_word(self) -> Value:
        """M0 has an address in LDS, and above it two bits for the size and one for the sign."""
        ir, m0 = self.ir, self.read(o.M0)
        self.program.assume(LDS_IN_RANGE)
        word = ir.build(op.LOAD, U32, attr.SHARED | attr.size_field(4), ir.mask(m0, 0xFFFC))
        bits = ir.shl(ir.u32(8), ir.field(m0, 16, 2))
        spare = ir.isub(ir.u32(32), ir.apply(op.UMIN, bits, ir.u32(32)))
        top = ir.shl(word, spare)
        return ir.select(ir.any_bits(m0, 1 << 18), ir.sar(top, spare), ir.shr(top, spare))


Lifter = Callable[[Machine], None]
Lifters = dict[str, Lifter]  # by mnemonics, with spaces between them
