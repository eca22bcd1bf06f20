"""Where branches lead, when that is kept in a constant bank.

An indirect branch is translated as a search on its register's actual value, so all that is needed here
is a set that includes every value which the table can give.
"""

from typing import Final, NamedTuple, final

from mypy_extensions import i64

from shaderlift.ir.guest import Guest
from shaderlift.ir.program import BANK_BYTES, Program
from shaderlift.ir.wrapping import to_signed
from shaderlift.maxwell import roles
from shaderlift.maxwell.code import BUNDLE, Code, instruction_at
from shaderlift.maxwell.isa import encoding as kinds
from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.decoder import decode
from shaderlift.maxwell.isa.encoding import Encoding
from shaderlift.maxwell.isa.fields import ALWAYS, PT, RZ
from shaderlift.model import ShaderError

_WORD_SIZE: Final = 4  # as LDC's size
_LOOK_BACK: Final = 96  # instructions

# Values of COMPARE.
_LESS: Final = 1
_LESS_EQUAL: Final = 3
_GREATER: Final = 4
_GREATER_EQUAL: Final = 6


def destination(guest: Guest, code: Code, encoding: Encoding, word: i64, address: i64) -> i64:
    """Of a branch, call or push that takes no register."""
    if encoding.has(f.TARGET):
        return address + 8 + encoding.field(word, f.TARGET)
    amount: int = encoding.field(word, f.ADDRESS)
    if encoding.has(f.BANK):
        amount = _table_word(guest, encoding.field(word, f.BANK), amount, address)
    return _aim(code, encoding, address, amount)


def _aim(code: Code, encoding: Encoding, address: int, amount: int) -> int:
    if encoding.mnemonic.startswith("J"):
        return to_signed(amount - int(code.base), 32)
    return address + 8 + to_signed(amount, 32)


def _table_word(guest: Guest, bank: int, offset: int, address: int) -> int:
    if not 0 <= offset < BANK_BYTES:
        raise ShaderError("the target's table lies outside its bank", address=address)
    word = guest.constant(bank, offset)
    if word is None:
        raise ShaderError(
            f"the target is in c[{bank}][{offset:#x}], whose contents are not known", address=address
        )
    return word


class _Instruction(NamedTuple):
    address: int
    encoding: Encoding
    word: int

    def get(self, name: int) -> int:
        return self.encoding.field(self.word, name)

    def plain(self, mnemonic: str) -> bool:
        """Whether it is that instruction, unguarded, with an immediate or no operand B."""
        unguarded = self.get(f.GUARD) == PT and not self.get(f.GUARD_NOT)
        direct = self.encoding.b_kind in (kinds.NONE, kinds.IMMEDIATE)
        return self.encoding.mnemonic == mnemonic and unguarded and direct

    def may_write(self, register: int) -> bool:
        if not self.encoding.has(f.RD) or self.encoding.mnemonic in ("ST", "STG", "STL", "STS", "RED", "AST"):
            return False
        if self.encoding.has(f.SIZE):
            count = max(1, 2 * (self.get(f.SIZE) - 4))
        elif self.encoding.mnemonic.startswith(("T", "SU", "ALD")):
            count = 4
        else:
            wide = self.encoding.mnemonic.startswith(("D", "ATOM")) or self.get(f.SIZE_D) == 3
            count = 2 if wide else 1
        second = self.encoding.has(f.RD2) and 0 <= register - self.get(f.RD2) < 2
        return second or 0 <= register - self.get(f.RD) < count


class _Table(NamedTuple):
    bank: int
    offset: int
    entries: int | None  # None if the code shows no bound


@final
class JumpTables:
    """Reads the straight code before an indirect branch: `bound; scale; LDC; BRX`."""

    def __init__(self, program: Program, code: Code) -> None:
        self._program: Final = program
        self._code: Final = code
        everything = self._everything()
        self._labels: Final = {
            instruction_at(one.address + 8 + one.get(f.TARGET))
            for one in everything
            if one.encoding.has(f.TARGET)
        }
        self._branches: Final = [
            one.address for one in everything if roles.role_of(one.encoding.index) == roles.INDIRECT
        ]

    def cases(self, address: int) -> list[tuple[int, int]]:
        """The values that select a target, in ascending order, and their targets."""
        branch = self._at(address)
        assert branch is not None
        bias = 0 if branch.encoding.has(f.BANK) else branch.get(f.OFFSET)
        if not branch.encoding.has(f.BANK) and branch.get(f.RA) == RZ:
            return [(0, _aim(self._code, branch.encoding, address, bias))]
        table = self._table(branch)
        if table is None:
            raise ShaderError("the target does not come from a table in a constant bank", address=address)
        guest = self._program.guest
        targets: dict[int, int] = {}
        for index in range(table.entries or max(self._room(table), 1)):
            offset, may_have_ended = table.offset + 4 * index, index > 0 and not table.entries
            if may_have_ended and guest.constant(table.bank, offset) is None:
                break  # an emulator's cache keeps a bank only as far as the tables go
            value = _table_word(guest, table.bank, offset, address)
            target = _aim(self._code, branch.encoding, address, value + bias)
            if may_have_ended and not (target > 0 and self._code.contains(instruction_at(target))):
                break
            targets[value] = target
        if not table.entries:
            self._program.assume(f"the jump table of the branch at {address:#x} ends where its addresses do")
        return sorted(targets.items())

    def _everything(self) -> list[_Instruction]:
        """Code in live memory has no size. It ends in a branch to itself, or at what is no instruction."""
        if self._code.size >= 0:
            return [found for address in range(0, self._code.size, 8) if (found := self._at(address))]
        everything: list[_Instruction] = []
        address = 0
        while found := self._at(instruction_at(address)):
            if found.plain("BRA") and found.get(f.CONDITION) == ALWAYS and found.get(f.TARGET) == -8:
                break
            everything.append(found)
            address = found.address + 8
        return everything

    def _room(self, table: _Table) -> int:
        """Entries up to the next table."""
        others = [self._table(branch) for address in self._branches if (branch := self._at(address))]
        starts = [other.offset for other in others if other and other.bank == table.bank]
        end = min([start for start in starts if start > table.offset], default=BANK_BYTES)
        return (end - table.offset) // 4

    def _at(self, address: int) -> _Instruction | None:
        if address % BUNDLE == 0 or not self._code.contains(address):
            return None
        word = self._code.word(address)
        encoding = decode(word)
        return None if encoding is None else _Instruction(address, encoding, word)

    def _before(self, branch: _Instruction) -> list[_Instruction]:
        """The instructions that must have run just before, latest first."""
        path: list[_Instruction] = []
        address = branch.address
        while address not in self._labels and len(path) < _LOOK_BACK:
            address -= 16 if address % BUNDLE == 8 else 8
            previous = self._at(address)
            if previous is None:
                break
            jumps = roles.role_of(previous.encoding.index) >= roles.CALL
            if jumps and previous.get(f.GUARD) == PT and previous.get(f.CONDITION) in (0, ALWAYS):
                break
            path.append(previous)
        return path

    def _table(self, branch: _Instruction) -> _Table | None:
        path, load = self._before(branch), branch
        if not branch.encoding.has(f.BANK):
            at = _definition(path, branch.get(f.RA))
            if at == len(path) or not _loads_for(path, at, branch):
                return None
            path, load = path[at + 1 :], path[at]
        if load.get(f.RA) == RZ:
            return _Table(load.get(f.BANK), load.get(f.ADDRESS), 1)
        at = _definition(path, load.get(f.RA))
        count = None
        if at < len(path) and path[at].plain("SHL") and path[at].get(f.IMMEDIATE) == 2:
            highest = _highest(path, at + 1, path[at].get(f.RA))
            count = highest + 1 if highest < BANK_BYTES // 4 else None
        return _Table(load.get(f.BANK), load.get(f.OFFSET), count)


def _definition(path: list[_Instruction], register: int, start: int = 0) -> int:
    """The index of the latest instruction from `start` on that may write a register, or the path's length."""
    return next((at for at in range(start, len(path)) if path[at].may_write(register)), len(path))


def _loads_for(path: list[_Instruction], at: int, branch: _Instruction) -> bool:
    """Whether `path[at]` loads one word of one bank whenever the branch is taken."""
    load = path[at]
    if load.encoding.mnemonic != "LDC" or load.get(f.SIZE) != _WORD_SIZE or load.get(f.MODE):
        return False
    predicate, negated = load.get(f.GUARD), load.get(f.GUARD_NOT)
    if predicate == PT:
        return not negated
    changes = any(roles.may_write_predicate(one.encoding, one.word, predicate) for one in path[:at])
    return (predicate, negated) == (branch.get(f.GUARD), branch.get(f.GUARD_NOT)) and not changes


def _highest(path: list[_Instruction], start: int, register: int) -> int:
    """A bound on a register's value after `path[start]`, given that the whole path falls through."""
    bounds = [1 << 32]
    at = _definition(path, register, start)
    if at < len(path) and path[at].plain("IMNMX") and not path[at].get(f.SIGNED_A):
        if path[at].get(f.PA) == PT and not path[at].get(f.PA_NOT):
            bounds.append(path[at].get(f.IMMEDIATE))
    for index, compare in enumerate(path):
        is_test = compare.plain("ISETP") and compare.get(f.PA) == PT and not compare.get(f.PA_NOT)
        if is_test and not (compare.get(f.SIGNED_A) or compare.get(f.X) or compare.get(f.BOOL_OP)):
            if _same_value(path, register, start, compare.get(f.RA), index + 1):
                bounds.append(_bound_from(path, index))
    return min(bounds)


def _same_value(path: list[_Instruction], a: int, a_from: int, b: int, b_from: int) -> bool:
    """Whether two registers, each read at its own point of the path, are known to be equal."""
    a_at, b_at = _definition(path, a, a_from), _definition(path, b, b_from)
    if a == b and a_at == b_at:
        return True
    if a_at == len(path) or b_at == len(path) or path[a_at].word >> 8 != path[b_at].word >> 8:
        return False
    # The compiler computed it twice.
    source = path[a_at].get(f.RA)
    repeatable = any(path[a_at].plain(name) for name in ("BFE", "LOP32I", "IADD32I", "SHR"))
    return repeatable and _definition(path, source, a_at + 1) == _definition(path, source, b_at + 1)


def _bound_from(path: list[_Instruction], index: int) -> int:
    """What a comparison proves, if a later branch on it was not taken."""
    compare = path[index]
    predicate = compare.get(f.PD)
    for later in reversed(path[:index]):
        leaves = roles.role_of(later.encoding.index) >= roles.POP and later.get(f.CONDITION) == ALWAYS
        if leaves and later.get(f.GUARD) == predicate:
            slack = {_LESS: 1, _LESS_EQUAL: 0} if later.get(f.GUARD_NOT) else {_GREATER: 0, _GREATER_EQUAL: 1}
            if compare.get(f.COMPARE) in slack:
                return compare.get(f.IMMEDIATE) - slack[compare.get(f.COMPARE)]
        if roles.may_write_predicate(later.encoding, later.word, predicate):
            break
    return 1 << 32
