"""Barriers, messages, hardware registers, and the instructions that change no result."""

from typing import Final

from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.ir import opcodes as op
from shaderlift.ir.types import U32

_MODE_REGISTER: Final = 1

# The fields of a message.
_GEOMETRY: Final = 2
_GEOMETRY_DONE: Final = 3
_CUT: Final = 1 << 4
_EMIT: Final = 1 << 5
_STREAM: Final = 3 << 8


def no_result(m: Machine) -> None:
    """Timing, caches, tracing, and traps and exceptions, for which no handler is installed."""


def _barrier(m: Machine) -> None:
    # Waves of the other stages form no groups, and pass at once.
    if m.program.stage in ("compute", "tess_control"):
        m.ir.effect(op.BARRIER)


def _send_message(m: Machine) -> None:
    message = m.instruction.simm16
    if message & 15 != _GEOMETRY and message & 15 != _GEOMETRY_DONE:
        raise m.refusal("only a geometry shader's messages are supported")
    m.require_stage("geometry")
    if message & _STREAM and message & (_EMIT | _CUT):
        raise m.refusal("geometry streams other than 0 are not supported")
    if message & _EMIT:
        m.ir.effect(op.EMIT_VERTEX)
    if message & _CUT:
        m.ir.effect(op.END_PRIMITIVE)


def _get_register(m: Machine) -> None:
    m.set_dst(m.unknown(U32))


def _set_register(m: Machine) -> None:
    field, value = m.instruction.simm16, m.src0()
    offset, count = field >> 6 & 31, (field >> 11 & 31) + 1
    if field & 63 != _MODE_REGISTER or offset + count > 8 or not m.fn.is_constant(value):
        raise m.refusal("only the modes of rounding and denormals can be set, and only to a constant")
    bits = (1 << count) - 1 << offset
    m.float_mode = m.float_mode & ~bits | m.fn.imm(value) << offset & bits


LIFTERS: Final[Lifters] = {
    "s_nop s_waitcnt s_sleep s_setprio s_icache_inv s_incperflevel s_decperflevel": no_result,
    "s_ttracedata s_trap v_nop v_clrexcp ds_nop": no_result,
    "s_barrier": _barrier,
    "s_sendmsg": _send_message,
    "s_getreg_b32": _get_register,
    "s_setreg_b32 s_setreg_imm32_b32": _set_register,
}

REFUSED: Final[dict[str, str]] = {
    **dict.fromkeys(
        ("s_rfe_b64", "s_sethalt", "s_setkill", "s_sendmsghalt"), "it serves traps and debugging"
    ),
    **dict.fromkeys(
        ("s_cbranch_g_fork", "s_cbranch_i_fork", "s_cbranch_join"), "it keeps a stack of branches in SGPRs"
    ),
    "s_setvskip": "it switches the vector units off",
}
