"""System registers, barriers and communication within a warp."""

from collections.abc import Iterator

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.syntax import Choice, Node, Row, Sequence
from shaderlift.maxwell.isa.table import modifiers as m
from shaderlift.maxwell.isa.table import operands as o
from shaderlift.maxwell.isa.table.notation import (
    PT,
    RZ,
    bits,
    choice,
    flag,
    implied,
    optional,
    predicate,
    required,
    row,
    unguarded_row,
    unsigned,
)

# Runs of consecutive system registers, by the number of the first.
_SYSTEM_REGISTERS = {
    0: ("LANEID", "CLOCK", "VIRTCFG", "VIRTID", *(f"PM{i}" for i in range(8))),
    15: ("ORDERING_TICKET", "PRIM_TYPE", "INVOCATION_ID", "Y_DIRECTION", "THREAD_KILL"),
    21: ("DIRECTCBEWRITEADDRESSLOW", "DIRECTCBEWRITEADDRESSHIGH", "DIRECTCBEWRITEENABLED"),
    24: tuple(f"MACHINE_ID_{i}" for i in range(4)),
    28: ("AFFINITY", "INVOCATION_INFO", "WSCALEFACTOR_XY", "WSCALEFACTOR_Z"),
    32: ("TID", "TID.X", "TID.Y", "TID.Z", "CTA_PARAM", "CTAID.X", "CTAID.Y", "CTAID.Z"),
    40: ("NTID", "CirQueueIncrMinusOne", "NLATC"),
    48: ("SWINLO", "SWINSZ", "SMEMSZ", "SMEMBANKS", "LWINLO", "LWINSZ", "LMEMLOSZ", "LMEMHIOFF"),
    56: ("EQMASK", "LTMASK", "LEMASK", "GTMASK", "GEMASK", "REGALLOC", "CTXADDR"),
    64: ("GLOBALERRORSTATUS",),
    66: ("WARPERRORSTATUS", "WARPERRORSTATUSCLEAR"),
    72: tuple(f"PM_HI{i}" for i in range(8)),
    80: ("CLOCKLO", "CLOCKHI", "GLOBALTIMERLO", "GLOBALTIMERHI"),
    96: ("HWTASKID", "CIRCULARQUEUEENTRYINDEX"),
    98: ("CIRCULARQUEUEENTRYADDRESSLOW", "CIRCULARQUEUEENTRYADDRESSHIGH"),
}


def _system_register() -> Node:
    names = [f"SR{number}" for number in range(256)]
    for first, run in _SYSTEM_REGISTERS.items():
        names[first : first + len(run)] = ["SR_" + name for name in run]
    names[20] = "SM_SHADER_TYPE"
    return Choice(bits(f.SYSTEM_REGISTER, 20, 8), *names)


def rows() -> Iterator[Row]:
    source = _system_register()
    yield row("S2R", 0xF0C8, [], o.D, source)
    yield row("CS2R", 0x50C8, [], o.D, source)
    yield row("LEPC", 0x50D0, [], o.D)
    trigger = optional(unsigned(f.IMMEDIATE, 20, 16), 0)
    yield row("NOP", 0x50B0, [flag(f.MODE, 13, ".TRIG")], m.condition(8), trigger)
    yield from _warp()
    yield from _barriers()
    yield from _scoreboards()


def _warp() -> Iterator[Row]:
    vote = choice(f.MODE, 48, 2, ".ALL", ".ANY", ".EQ")
    yield row("VOTE", 0x50D8, [vote], optional(o.D, RZ), predicate(f.PD, 45), o.PA)
    vote = choice(f.MODE, 48, 2, ".R", ".A", ".RA")
    yield row("VOTE", 0x50E0, [".VTG", implied(f.VTG), vote], unsigned(f.IMMEDIATE, 20, 28))

    mode = choice(f.MODE, 30, 2, ".IDX", ".UP", ".DOWN", ".BFLY")
    for b_form, b in enumerate((o.B, unsigned(f.IMMEDIATE, 20, 5))):
        for c_form, c in enumerate((o.C, unsigned(f.IMMEDIATE_C, 34, 13))):
            form = required(28, 2, c_form << 1 | b_form)
            yield row("SHFL", 0xEF10, [mode, form], predicate(f.PD, 48), o.D, o.A, b, c)


def _barriers() -> Iterator[Row]:
    def mode(text: str, value: int) -> Node:
        return Sequence(text, required(32, 3, value, f.MODE))

    count = unsigned(f.IMMEDIATE, 20, 12)
    no_predicate = required(39, 4, PT)
    reduction = choice(f.REDUCTION, 35, 2, ".POPC", ".AND", ".OR")
    for a_form, a in enumerate((o.A, unsigned(f.BARRIER, 8, 8))):
        for b_form, (b, optional_b) in enumerate(((o.B, o.B), (count, optional(count, 0)))):
            form = required(43, 2, a_form << 1 | b_form)
            yield row("BAR", 0xF0A8, [mode(".SYNC", 0), form, no_predicate], a, optional_b)
            yield row("BAR", 0xF0A8, [mode(".ARV", 1), form, no_predicate], a, b)
            yield row("BAR", 0xF0A8, [mode(".RED", 2), form, reduction], a, optional_b, o.PA)
            yield row("BAR", 0xF0A8, [mode(".SCAN", 3), form], a, b, o.PA)

    yield unguarded_row("BAR", 0xF0A8, [mode(".SYNCALL", 4), no_predicate, required(20, 8, RZ)])

    no_barrier = required(8, 8, RZ)
    yield row("B2R", 0xF0B8, [required(32, 2, 0, f.MODE)], o.D, unsigned(f.BARRIER, 8, 8))
    result = optional(predicate(f.PD, 45), PT)
    yield row("B2R", 0xF0B8, [".RESULT", required(32, 2, 1, f.MODE), no_barrier], o.D, result)
    yield row("B2R", 0xF0B8, [".WARP", required(32, 2, 2, f.MODE), no_barrier], o.D)
    yield row("R2B", 0xF0C0, [choice(f.MODE, 32, 2, "", ".RESULT", ".WARP")], unsigned(f.BARRIER, 28, 4), o.B)


def _scoreboards() -> Iterator[Row]:
    members = [""]
    for board in "012345":
        members += [f"{board},{lower}" if lower else board for lower in members]
    waits = choice(f.MASK, 0, 6, "", *("{" + listed + "}" for listed in members[1:]))
    counted = choice(f.BARRIER, 26, 3, "SB0", "SB1", "SB2", "SB3", "SB4", "SB5"), unsigned(f.IMMEDIATE, 20, 6)
    yield row("DEPBAR", 0xF0F0, [required(29, 1, 0, f.MODE)], waits)
    yield row("DEPBAR", 0xF0F0, [".LE", required(29, 1, 1, f.MODE)], *counted, waits)
