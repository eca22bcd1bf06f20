"""Value numbering: finds the pure instruction that already computes something."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NONE, Block, Value
from shaderlift.ir.int_map import table_size
from shaderlift.ir.wrapping import WORD, mix

# A full table starts afresh. A larger one would miss the processor's cache, and find little more.
_MAX_SLOTS: Final = 1 << 16


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Numbering:
    """An open hash table. An entry is a hash above a Value; the key is the instruction itself."""

    def __init__(self, fn: Function, expected: i64) -> None:
        self._fn: Final = fn
        self._entries = zeros(min(table_size(expected), _MAX_SLOTS))
        self._count: i64 = 0
        self._slot: i64 = 0
        self._hash: i64 = 0

    def find(
        self, block: Block, opcode: i64, type: i64, imm: i64, a: Value, b: Value, c: Value, d: Value
    ) -> Value:
        """An equal instruction in a block that dominates `block`, or NONE."""
        fn = self._fn
        hashed = mix(mix(opcode << 4 | type, imm ^ a << 11), b ^ c << 9 ^ d << 18)
        mask = len(self._entries) - 1
        slot = hashed & mask
        while self._entries[slot]:
            entry = self._entries[slot]
            value = Value(entry & WORD)
            if entry >> 32 == hashed and self._is(value, opcode, type, imm, a, b, c, d):
                home = fn.block_of(value)
                if home and fn.dominates(home, block):
                    return value
                break  # The newer one is likelier to be wanted, so it will take this slot.
            slot = (slot + 1) & mask
        self._slot, self._hash = slot, hashed
        return NONE

    def add_last_sought(self, value: Value) -> None:
        """Enters the instruction that `find` has just missed."""
        slot = self._slot
        self._entries[slot] = self._hash << 32 | value
        self._count += 1
        if 2 * self._count > len(self._entries):
            if len(self._entries) < _MAX_SLOTS:
                self._entries = _rehashed(self._entries)
            else:
                self._entries, self._count = zeros(_MAX_SLOTS), 0

    def _is(
        self, value: Value, opcode: i64, type: i64, imm: i64, a: Value, b: Value, c: Value, d: Value
    ) -> bool:
        fn = self._fn
        if fn.opcode(value) != opcode or fn.type(value) != type or fn.imm(value) != imm:
            return False
        count = fn.arg_count(value)
        return (
            (count < 1 or fn.arg(value, 0) == a)
            and (count < 2 or fn.arg(value, 1) == b)
            and (count < 3 or fn.arg(value, 2) == c)
            and (count < 4 or fn.arg(value, 3) == d)
        )


def _rehashed(old: vec[i64]) -> vec[i64]:
    entries = zeros(min(4 * len(old), _MAX_SLOTS))
    mask = len(entries) - 1
    for entry in old:
        if entry:
            slot = (entry >> 32) & mask
            while entries[slot]:
                slot = (slot + 1) & mask
            entries[slot] = entry
    return entries
