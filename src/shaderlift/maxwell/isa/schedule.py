"""Scheduling words: 21 bits for each of the three instructions that follow. They change no result."""

from shaderlift.maxwell.isa import fields
from shaderlift.maxwell.isa.syntax import Row, Syntax

CAUTIOUS = 0x001F_BC00_FDE0_07EF  # the longest stall, and no scoreboard

# Only instructions of fixed latency have an operand cache. Adders take B through C's port.
_ADDERS = {"FADD", "DADD", "HADD2", "FSWZADD"}
_OTHERS_WITH_CACHE = {
    *("FADD32I", "FMUL", "FMUL32I", "FFMA", "FFMA32I", "FMNMX", "FCHK", "RRO", "FSET", "FSETP", "FCMP"),
    *("DMUL", "DFMA", "HADD2_32I", "HMUL2", "HMUL2_32I", "HFMA2", "HFMA2_32I", "HSET2", "HSETP2"),
    *("IADD", "IADD32I", "IADD3", "ISCADD", "ISCADD32I", "LEA", "XMAD", "IMNMX", "ISET", "ISETP", "ICMP"),
    *("MOV", "SEL", "PRMT", "LOP", "LOP32I", "LOP3", "SHL", "SHR", "SHF", "BFE", "BFI", "P2R", "R2P"),
    *("VADD", "VMAD", "VMNMX", "VABSDIFF", "VABSDIFF4", "VSET", "VSETP", "VSHL", "VSHR"),
}


def reuse_flags(scheduling_word: int, position: int) -> int:
    """One bit for each port whose register stays in the operand cache."""
    control = scheduling_word >> 21 * position
    keeps_running = control & 0x10  # a warp that yields loses the cache
    return control >> 17 & 7 if keeps_running else 0


def reuse_bit(row: Row, operand: Syntax) -> int:
    """The flag that applies to an operand, or 0."""
    adds = row.mnemonic in _ADDERS
    if isinstance(operand, str) or not (adds or row.mnemonic in _OTHERS_WITH_CACHE):
        return 0
    ports = {fields.RA: 1, fields.RB: 4 if adds else 2, fields.RC: 4}
    return max((ports.get(field.name, 0) for field in operand.fields), default=0)
