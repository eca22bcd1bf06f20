"""Barriers, hardware registers, and the scalar instructions that change no result."""

from typing import Final

from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.ir import opcodes as op
from shaderlift.ir.types import U32


def _nothing(m: Machine) -> None:
    """Timing, caches, tracing, and traps, for which no handler is installed."""


def _barrier(m: Machine) -> None:
    # Waves of the other stages form no groups, and pass at once.
    if m.program.stage in ("compute", "tess_control"):
        m.ir.effect(op.BARRIER)


def _get_register(m: Machine) -> None:
    m.set_dst(m.unknown(U32))


LIFTERS: Final[Lifters] = {
    "s_nop s_waitcnt s_sleep s_setprio s_icache_inv s_incperflevel s_decperflevel": _nothing,
    "s_ttracedata s_trap": _nothing,
    "s_barrier": _barrier,
    "s_getreg_b32": _get_register,
}

REFUSED: Final[dict[str, str]] = {
    **dict.fromkeys(
        ("s_rfe_b64", "s_sethalt", "s_setkill", "s_sendmsghalt"), "it serves traps and debugging"
    ),
    **dict.fromkeys(
        ("s_cbranch_g_fork", "s_cbranch_i_fork", "s_cbranch_join"), "it keeps a stack of branches in SGPRs"
    ),
    **dict.fromkeys(("s_setreg_b32", "s_setreg_imm32_b32", "s_setvskip"), "it changes the wave's mode"),
}
