"""Loads, stores and atomics on global, generic, shared and local memory."""

from typing import Final

from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import BOOL, U32, U64
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.fields import PT, RZ
from shaderlift.maxwell.lift.machine import Lifters, Machine

_SPACES: Final = {
    "LD": attr.GENERIC,
    "ST": attr.GENERIC,
    "LDG": attr.GLOBAL,
    "STG": attr.GLOBAL,
    "LDL": attr.LOCAL,
    "STL": attr.LOCAL,
    "LDS": attr.SHARED,
    "STS": attr.SHARED,
    "ATOM": attr.GLOBAL,
    "RED": attr.GLOBAL,
    "ATOMS": attr.SHARED,
}
_BYTES: Final[tuple[int, ...]] = (1, 1, 2, 2, 4, 8, 16, 16)
_S8: Final = 1
_S16: Final = 3

# CCTL's modes. Prefetches lie between these two.
_QUERY: Final = 0
_WRITE_BACK: Final = 4

# Atomic operations, and the types that are not plain unsigned ones.
_ADD: Final = 0
_MIN: Final = 1
_MAX: Final = 2
_CAST: Final = 11
_CAS: Final = 13
_S32: Final = 1
_U64: Final = 2
_F32: Final = 3
_F16X2: Final = 4
_S64: Final = 5
_PLAIN_OPERATIONS: Final[tuple[int, ...]] = (
    *(attr.ADD, attr.UMIN, attr.UMAX, attr.INCREMENT, attr.DECREMENT),
    *(attr.AND, attr.OR, attr.XOR, attr.EXCHANGE),
)


def size_of(m: Machine) -> i64:
    return _BYTES[m.get(f.SIZE)]


def sign_extended(m: Machine, value: Value) -> Value:
    """Of a byte or half that was loaded with zeros above it."""
    return m.ir.field(value, 0, 8 * size_of(m), True) if m.get(f.SIZE) in (_S8, _S16) else value


def _address(m: Machine, space: i64) -> tuple[Value, Value]:
    ir = m.ir
    is_long = space <= attr.GENERIC
    if m.get(f.RA) == RZ:
        return ir.u32(m.get(f.ADDRESS)), ir.u32(0) if is_long else NONE
    offset = m.get(f.OFFSET)
    base = m.a()
    low = ir.iadd(base, ir.u32(offset))
    if not is_long or not m.flag(f.WIDE):
        return low, ir.u32(0) if is_long else NONE
    high = m.register(m.get(f.RA) + 1)
    if offset:
        carries = ir.ult(low, base)
        high = ir.iadd(high, ir.select(carries, ir.u32(1 + (offset >> 32)), ir.u32(offset >> 32)))
    return low, high


def _access(m: Machine, space: i64) -> i64:
    # .CG, and .CV or .WT, pass by the cache that is private to a multiprocessor.
    coherent = space <= attr.GENERIC and m.get(f.CACHE) & 1 != 0
    return space | attr.size_field(size_of(m)) | (attr.COHERENT if coherent else 0)


def report_resident(m: Machine) -> None:
    """Sparse buffers are not supported, so the answer is not known."""
    if m.encoding.has(f.PD) and m.get(f.PD) != PT:
        m.set_predicate(f.PD, m.unknown(BOOL))


def load(m: Machine) -> None:
    space = _SPACES[m.encoding.mnemonic]
    words = max(size_of(m) >> 2, 1)
    low, high = _address(m, space)
    loaded = m.ir.build(op.LOAD, types.vector_of(U32, words), _access(m, space), low, high)
    for word in range(words):
        m.set_register(m.get(f.RD) + word, sign_extended(m, m.ir.extract(loaded, word)))
    report_resident(m)


def store(m: Machine) -> None:
    space = _SPACES[m.encoding.mnemonic]
    first, size = m.get(f.RD), size_of(m)
    low, high = _address(m, space)
    data = m.ir.vector(
        m.register(first),
        m.register(first + 1) if size > 4 else NONE,
        m.register(first + 2) if size > 8 else NONE,
        m.register(first + 3) if size > 8 else NONE,
    )
    m.ir.effect(op.STORE, _access(m, space), low, high, data)


def atomic_operation(m: Machine) -> i64:
    operation, type = m.get(f.ATOMIC_OP), m.get(f.ATOMIC_TYPE)
    if operation >= _CAST:
        return attr.COMPARE_EXCHANGE
    if operation >= len(_PLAIN_OPERATIONS) or type > _S64:
        raise m.refusal("what this atomic operation computes is not known")
    if type == _F16X2 and operation <= _MAX:
        return (attr.HALVES_ADD, attr.HALVES_MIN, attr.HALVES_MAX)[operation]
    if type == _F32 and operation == _ADD:
        return attr.FLOAT_ADD
    if type in (_F32, _F16X2):
        raise m.refusal("the hardware has no such operation on floats")
    if type in (_S32, _S64) and operation in (_MIN, _MAX):
        return attr.SMIN if operation == _MIN else attr.SMAX
    return _PLAIN_OPERATIONS[operation]


def is_long_atomic(m: Machine) -> bool:
    return m.get(f.ATOMIC_TYPE) in (_U64, _S64)


def atomic(m: Machine) -> None:
    ir = m.ir
    space, operation = _SPACES[m.encoding.mnemonic], atomic_operation(m)
    type = U64 if is_long_atomic(m) else U32
    low, high = _address(m, space)
    imm = space | operation | attr.size_field(8 if type == U64 else 4)
    if not m.encoding.has(f.RB):
        data = m.pair(m.get(f.RD), U64) if type == U64 else m.register(m.get(f.RD))
        ir.build(op.ATOMIC, type, imm, low, high, data)
        return
    swaps = operation == attr.COMPARE_EXCHANGE
    old = ir.build(
        op.ATOMIC, type, imm, low, high, m.c(type) if swaps else m.b(type), m.b(type) if swaps else NONE
    )
    # .CAST says whether it stored.
    m.set_d(ir.one_if(ir.ieq(old, m.b(type))) if swaps and m.get(f.ATOMIC_OP) != _CAS else old)
    report_resident(m)


def membar(m: Machine) -> None:
    m.ir.effect(op.FENCE, attr.DEVICE_SCOPE if m.flag(f.MODE) else attr.GROUP_SCOPE)


def cctl(m: Machine) -> None:
    """Prefetching changes no result. Writing back or invalidating a line is what a fence does."""
    if m.get(f.MODE) == _QUERY:
        raise m.refusal("a host cannot ask what its cache holds")
    if m.get(f.MODE) >= _WRITE_BACK:
        m.ir.effect(op.FENCE, attr.DEVICE_SCOPE)


LIFTERS: Final[Lifters] = {
    "LD LDG LDL LDS": load,
    "ST STG STL STS": store,
    "ATOM ATOMS RED": atomic,
    "MEMBAR": membar,
    "CCTL": cctl,
}
