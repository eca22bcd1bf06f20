"""One decoded instruction."""

from typing import final

from mypy_extensions import i64

from shaderlift.gcn.isa.rows import ROWS, Row


@final
class Instruction:
    """The decoder fills one of these again and again. Fields have the names that AMD's manual gives them."""

    def __init__(self) -> None:
        self.row: Row = ROWS[0]
        self.format = ""
        """As it was encoded."""
        self.size: i64 = 0
        self.literal: i64 = 0
        """The unsigned word that a LITERAL source stands for."""
        self.dst: i64 = 0
        """Registers have the numbers of `operands`, and are ABSENT where the row has none."""
        self.sdst: i64 = 0
        """The carry-out, or the result of a vector comparison."""
        self.src0: i64 = 0
        self.src1: i64 = 0
        self.src2: i64 = 0
        self.src3: i64 = 0
        """An export's fourth source, or the VCC that v_div_fmas reads."""
        self.simm16: i64 = 0
        """Sign-extended if it is signed or a branch, which counts words from the next instruction."""
        self.neg: i64 = 0
        self.abs: i64 = 0
        """Like `neg`, a bit for each source."""
        self.clamp: i64 = 0
        self.omod: i64 = 0
        """1 doubles the result, 2 quadruples it and 3 halves it."""

        # Arithmetic and control flow (SOP and VOP formats) leave the rest as they were.
        self.sbase: i64 = 0
        self.soffset: i64 = 0
        """Holds bytes. It is the constant 0 when a scalar load's offset is a number."""
        self.vaddr: i64 = 0
        self.vdata: i64 = 0
        self.data0: i64 = 0
        self.data1: i64 = 0
        self.srsrc: i64 = 0
        self.ssamp: i64 = 0
        self.offset: i64 = 0
        """In bytes, also for a scalar load."""
        self.offset0: i64 = 0
        self.offset1: i64 = 0
        """Like `offset0`, in elements."""
        self.gds: i64 = 0
        self.offen: i64 = 0
        self.idxen: i64 = 0
        self.addr64: i64 = 0
        self.glc: i64 = 0
        self.slc: i64 = 0
        self.lds: i64 = 0
        self.tfe: i64 = 0
        self.dfmt: i64 = 0
        self.nfmt: i64 = 0
        self.dmask: i64 = 0
        self.unorm: i64 = 0
        self.da: i64 = 0
        self.r128: i64 = 0
        self.lwe: i64 = 0
        self.attr: i64 = 0
        self.attrchan: i64 = 0
        self.vertex: i64 = 0
        """What v_interp_mov reads: 0 is P10, 1 is P20 and 2 is P0."""
        self.target: i64 = 0
        self.en: i64 = 0
        """A bit for each exported channel."""
        self.compr: i64 = 0
        self.done: i64 = 0
        self.vm: i64 = 0
