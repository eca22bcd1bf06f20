"""Constant banks, read at computed addresses. Outside a bank there are zeros."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import BANK_BYTES
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.fields import RZ
from shaderlift.maxwell.lift import memory
from shaderlift.maxwell.lift.machine import BANKS, Lifters, Machine

# LDC's modes. All but the first add the address's high half to the bank.
_ONE_BANK: Final = 0
_LINEAR: Final = 1  # the offset carries into the bank
_LIMITED: Final = 3
_LAST_LIMITED_BANK: Final = 13


def _offset(m: Machine) -> Value:
    if m.get(f.RA) == RZ:
        return m.ir.u32(m.get(f.ADDRESS))
    return m.ir.iadd(m.a(), m.ir.u32(m.get(f.OFFSET)))


def _word(m: Machine, bank: i64, offset: Value) -> Value:
    ir = m.ir
    if possible_bits(m.fn, offset) < BANK_BYTES:
        return m.constant(bank, offset)
    inside = ir.ult(offset, ir.u32(BANK_BYTES))
    return ir.select(inside, m.constant(bank, ir.mask(offset, BANK_BYTES - 1)), ir.u32(0))


def _word_of_any_bank(m: Machine, banks: list[int], index: Value, offset: Value) -> Value:
    ir = m.ir
    word = ir.u32(0)
    for bank in banks:
        word = ir.select(ir.ieq(index, ir.u32(bank - m.get(f.BANK))), _word(m, bank, offset), word)
    return word


def _reachable_banks(m: Machine, index: Value) -> list[int]:
    last = _LAST_LIMITED_BANK if m.get(f.MODE) == _LIMITED else BANKS - 1
    first = m.get(f.BANK)
    banks = list(range(first, min(last, first + possible_bits(m.fn, index)) + 1))
    if len(banks) == 1:
        return banks
    # Hosts have few bindings, so leave out banks that the guest has not bound. A bank's last word tells
    # that without making the result depend on a uniform.
    bound = [bank for bank in banks if m.program.guest.constant(bank, BANK_BYTES - 4) is not None]
    if bound and bound != banks:
        m.program.assume(
            "a constant bank that the environment does not know is not bound, and reads as zeros"
        )
    return bound or banks


def ldc(m: Machine) -> None:
    ir = m.ir
    size, mode = memory.size_of(m), m.get(f.MODE)
    offset = _offset(m)
    index = ir.shr(offset if mode == _LINEAR else m.a(), ir.u32(16)) if mode != _ONE_BANK else ir.u32(0)
    offset = ir.isub(offset, ir.shl(index, ir.u32(16)))
    if possible_bits(m.fn, offset) & (size - 1):
        offset = ir.mask(offset, -size)
    banks = _reachable_banks(m, index) if mode != _ONE_BANK else []
    for word in range(max(size >> 2, 1)):
        at = ir.iadd(offset, ir.u32(4 * word))
        value = _word(m, m.get(f.BANK), at) if mode == _ONE_BANK else _word_of_any_bank(m, banks, index, at)
        if size < 4:
            value = ir.apply(op.UBFE, value, ir.shl(ir.mask(offset, 3), ir.u32(3)), ir.u32(8 * size))
        m.set_register(m.get(f.RD) + word, memory.sign_extended(m, value))


def branch_selector(m: Machine) -> Value:
    """The value by which BRX or JMX chooses its target."""
    return _word(m, m.get(f.BANK), _offset(m)) if m.encoding.has(f.BANK) else m.a()


LIFTERS: Final[Lifters] = {"LDC": ldc}
