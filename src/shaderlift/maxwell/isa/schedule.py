"""Scheduling words: 21 bits for each of the three instructions that follow. They change no result."""

from shaderlift.maxwell.isa import fields, settings_syntax
from shaderlift.maxwell.isa.settings_syntax import Setting, subsets
from shaderlift.maxwell.isa.syntax import Row, Syntax

_BITS = 21
_SETTINGS = {
    "stall": Setting(0, 4),
    "yield": Setting(4),
    "write": Setting(5, 3),
    "read": Setting(8, 3),
    "wait": Setting(11, 6, subsets("012345", ",")),
    "reuse": Setting(17, 4, subsets("abcd")),
    "spare": Setting(_BITS),  # the word's top bit, which is shown with its last instruction
}
_DEFAULTS = 0x7F0  # no stall, yield or scoreboard
CAUTIOUS = 0x7EF  # the longest stall, and no scoreboard

# Only instructions of fixed latency have an operand cache. Adders take B through C's port.
_ADDERS = {"FADD", "DADD", "HADD2", "FSWZADD"}
_OTHERS_WITH_CACHE = {
    *("FADD32I", "FMUL", "FMUL32I", "FFMA", "FFMA32I", "FMNMX", "FCHK", "RRO", "FSET", "FSETP", "FCMP"),
    *("DMUL", "DFMA", "HADD2_32I", "HMUL2", "HMUL2_32I", "HFMA2", "HFMA2_32I", "HSET2", "HSETP2"),
    *("IADD", "IADD32I", "IADD3", "ISCADD", "ISCADD32I", "LEA", "XMAD", "IMNMX", "ISET", "ISETP", "ICMP"),
    *("MOV", "SEL", "PRMT", "LOP", "LOP32I", "LOP3", "SHL", "SHR", "SHF", "BFE", "BFI", "P2R", "R2P"),
    *("VADD", "VMAD", "VMNMX", "VABSDIFF", "VABSDIFF4", "VSET", "VSETP", "VSHL", "VSHR"),
}


def control_of(scheduling_word: int, position: int) -> int:
    """The bits for one of a bundle's instructions."""
    control = scheduling_word >> _BITS * position
    return control if position == 2 else control % (1 << _BITS)


def word_of(controls: list[int]) -> int:
    word = 0
    for position, control in enumerate(controls):
        spare, bits = divmod(control, 1 << _BITS)
        word |= bits << _BITS * position | spare << 63
    return word


def write(control: int) -> str:
    return f"{{{' '.join(settings_syntax.write(_SETTINGS, control, _DEFAULTS))}}}"


def read(text: str) -> int:
    """Raises ValueError."""
    if not text.endswith("}"):
        raise ValueError("the scheduling has no closing brace")
    control = _DEFAULTS
    for word in text[1:-1].split():
        control = settings_syntax.apply(_SETTINGS, word, control, _DEFAULTS)
    return control


def reuse_control(flags: int) -> int:
    return flags << _SETTINGS["reuse"].low


def reuse_flags(control: int) -> int:
    """One bit for each port whose register stays in the operand cache."""
    keeps_running = control & 0x10  # a warp that yields loses the cache
    return control >> 17 & 7 if keeps_running else 0


def reuse_bit(row: Row, operand: Syntax) -> int:
    """The flag that applies to an operand, or 0."""
    adds = row.mnemonic in _ADDERS
    if isinstance(operand, str) or not (adds or row.mnemonic in _OTHERS_WITH_CACHE):
        return 0
    ports = {fields.RA: 1, fields.RB: 4 if adds else 2, fields.RC: 4}
    return max((ports.get(field.name, 0) for field in operand.fields), default=0)
