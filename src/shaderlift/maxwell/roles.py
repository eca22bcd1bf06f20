"""What each mnemonic means for control flow."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.maxwell.isa import fields as f
from shaderlift.maxwell.isa.decoder import ENCODINGS
from shaderlift.maxwell.isa.encoding import Encoding

PURE: Final = 0  # under a guard, it runs anyway and its results are selected
EFFECTFUL: Final = 1  # under a guard, it needs a branch
PUSH: Final = 2
CALL: Final = 3
POP: Final = 4
BRANCH: Final = 5
INDIRECT: Final = 6

# Each kind of entry on the reconvergence stack: what pushes it, and what pops it.
TOKENS: Final[tuple[tuple[str, str], ...]] = (
    ("SSY", "SYNC"),
    ("PBK", "BRK"),
    ("PCNT", "CONT"),
    ("PRET CAL JCAL", "RET"),
    ("PLONGJMP", "LONGJMP"),
    ("PEXIT", "EXIT"),
)
EXIT_TOKEN: Final = 5

# Sampling with implicit derivatives is absent: it needs the quad's other lanes, whatever their guards.
_EFFECTFUL: Final = (
    "LD LDG LDL LDS ST STG STL STS ATOM ATOMS RED MEMBAR CCTL BAR VOTE SHFL KIL AST OUT"
    " TLD TLDS TLD4 TLD4S TXD SULD SUST SUATOM SURED"
)


def _roles() -> dict[str, int]:
    roles = dict.fromkeys(_EFFECTFUL.split(), EFFECTFUL)
    for token, (pushers, popper) in enumerate(TOKENS):
        for pusher in pushers.split():
            roles[pusher] = token << 3 | (CALL if pusher.endswith("CAL") else PUSH)
        roles[popper] = token << 3 | POP
    return roles | {"BRA": BRANCH, "JMP": BRANCH, "BRX": INDIRECT, "JMX": INDIRECT}


_BY_MNEMONIC: Final = _roles()
_BY_ROW: Final = vec[i64]([_BY_MNEMONIC.get(encoding.mnemonic, PURE) for encoding in ENCODINGS])

_FLAG_READERS: Final = frozenset("IADD3 IMNMX ISET ISETP LOP LOP3 P2R".split())
_MAY_READ_FLAGS: Final = vec[i64](
    [int(encoding.mnemonic in _FLAG_READERS or encoding.has(f.CONDITION)) for encoding in ENCODINGS]
)


def may_read_flags(row: i64) -> bool:
    """Other than the carry, and for anything but the next flags."""
    return _MAY_READ_FLAGS[row] != 0


def role_of(row: i64) -> i64:
    return _BY_ROW[row] & 7


def token_of(row: i64) -> i64:
    return _BY_ROW[row] >> 3


def may_write_predicate(encoding: Encoding, word: i64, predicate: i64) -> bool:
    return (
        (encoding.has(f.PD) and encoding.field(word, f.PD) == predicate)
        or (encoding.has(f.PD2) and encoding.field(word, f.PD2) == predicate)
        or encoding.mnemonic == "R2P"
    )
