"""Statements that move data: between registers, lanes and memory. No two threads race."""

from fuzz.maxwell import frame
from fuzz.maxwell.scope import Scope
from fuzz.tree import Body, Piece

_SIZES = {".U8": 1, ".S8": 1, ".U16": 2, ".S16": 2, "": 4, ".64": 8, ".128": 16}
_COMMUTING = ("ADD", "MAX", "OR", "XOR")


def rotation(s: Scope) -> Piece:
    """In a loop, its phis must be copied in parallel."""
    a, b, c = s.integer(), s.integer(), s.integer()
    return Piece(f"MOV R28, {a}; MOV {a}, {b}; MOV {b}, {c}; MOV {c}, R28")


def into_floats(s: Scope) -> Piece:
    return Piece(f"{s.guard()}MOV R{s.pick(*frame.SINGLES, *frame.HALVES)}, {s.integer()}")


def _single_bits(source: int, to: str) -> str:
    return f"FSETP.NUM.AND P6, PT, R{source}, RZ, PT; SEL {to}, R{source}, -0x1, P6"


def from_floats(s: Scope) -> Piece:
    return Piece(_single_bits(s.pick(*frame.SINGLES), s.integer()))


def results(s: Scope) -> Body:
    """Stores most of what the program may have computed. The rest is dead code."""
    stores = [f"STG.E [R60+{4 * n:#x}], R{n}" for n in frame.INTEGERS]
    flags = "P2R R28, PR, RZ, 0xf; P2R R29, CC, RZ, 0xf; ISCADD R28, R29, R28, 0x4"
    stores.append(f"{flags}; STG.E [R60+0x20], R28")
    return [Piece(store) for store in stores if s.chance(0.8)]


def float_results(written: set[int]) -> Body:
    stores = {n: _single_bits(n, "R28") + f"; STG.E [R60+{4 * n + 4:#x}], R28" for n in frame.SINGLES}
    for n in frame.DOUBLES:
        bits = f"DSETP.NUM.AND P6, PT, R{n}, RZ, PT; SEL R28, R{n}, -0x1, P6; SEL R29, R{n + 1}, -0x1, P6"
        stores[n] = f"{bits}; STG.E.64 [R60+{4 * n:#x}], R28"
    for n in frame.HALVES:
        bits = f"HSET2.NAN.AND R28, R{n}, RZ, PT; LOP.OR R28, R28, R{n}"
        stores[n] = f"{bits}; STG.E [R60+{4 * n:#x}], R28"
    return [Piece(store) for n, store in stores.items() if n in written]


def _place(s: Scope, space: str, size: int) -> tuple[str, str]:
    """Code that computes an address in the thread's own memory, and the operand."""
    base, start = {"G": ("R60", frame.ROW - frame.SLOT), "S": ("R62", 0), "L": ("RZ", 0)}[space]
    if s.chance():
        offset = start + size * s.below(frame.SLOT // size)
        return "", f"[{offset:#x}]" if space == "L" else f"[{base}+{offset:#x}]"
    code = f"LOP.AND R28, {s.integer()}, {frame.SLOT - size:#x}"
    code += "; IADD R28.CC, R28, R60; IADD.X R29, RZ, R61" if space == "G" else f"; IADD R28, R28, {base}"
    return code, f"[R28+{start:#x}]"


def access(s: Scope) -> Piece:
    space, suffix = s.pick(*"GSL"), s.pick(*_SIZES)
    code, address = _place(s, space, _SIZES[suffix])
    data = s.integer(max(_SIZES[suffix] // 4, 1))
    name = f"{s.pick('G', 'G', '')}.E{suffix}" if space == "G" else space + suffix
    return Piece(code, s.guard() + s.pick(f"LD{name} {data}, {address}", f"ST{name} {address}, {data}"))


def pointer(s: Scope) -> Piece:
    """Aims the walking pointer at either buffer, moves it on, or reads through it."""
    guard, base, index = s.guard(), s.pick(0, 0, 0x18), f"LOP.AND R28, {s.integer()}, 0x3"
    low, high = f"c[0x0][{base:#x}]", f"c[0x0][{base + 4:#x}]"
    aims = (
        f"{guard}MOV R26, {low}; {guard}MOV R27, {high}",
        f"{index}; {guard}LEA R26.CC, R28, {low}, 0x2; {guard}LEA.HI.X R27, R28, {high}, RZ, 0x2",
        f"{guard}IADD R26.CC, R62, {low}; {guard}IADD.X R27, RZ, {high}",
    )
    moves = (
        f"{guard}IADD R26.CC, R26, 0x4; {guard}IADD.X R27, R27, RZ",
        f"{index}; ISCADD R26.CC, R28, R26, 0x2; IADD.X R27, RZ, R27",
    )
    reads = (
        f"{guard}LDG.E {s.integer()}, [R26+{4 * s.below(4):#x}]",
        f"IADD R28.CC, R26, 0x40; IADD.X R29, R27, RZ; {guard}LDG.E {s.integer()}, [R28+-0x3c]",
    )
    return Piece(s.pick(*s.pick(aims, moves, reads, reads)))


def product(s: Scope) -> Piece:
    """The three instructions with which compilers multiply, but not always on the same operands."""
    a, b = s.integer(), s.integer()
    last = s.pick(a, a, a, s.integer())
    return Piece(
        f"XMAD R28, {a}, {b}, {s.pick('RZ', s.integer())}; XMAD.MRG R29, {a}, {s.pick(b, b, b, a)}.H1, RZ",
        f"{s.guard()}XMAD.PSL.CBCC {s.integer()}, {last}.H1, R29.H1, R28",
    )


def high_product(s: Scope) -> Piece:
    """The same for the five that give the high word."""
    a, b, (high, fix) = s.integer(), s.integer(), s.pick(("U16", ""), ("S16", ".CSFU"))
    return Piece(
        f"XMAD R28, {a}, {b}, RZ; XMAD.U16.{high} R29, {a}, {s.pick(b, b, b, a)}.H1, RZ",
        f"XMAD.{high}.{high}{fix} R30, {a}.H1, {b}.H1, {s.pick('RZ', s.integer())}",
        f"XMAD.{high}.U16.CHI R28, {a}.H1, {b}, R28",
        f"IADD3{s.maybe('.RS', 0.8)} {s.integer()}, R28, R29, R30",
    )


def indexed_constant(s: Scope) -> Piece:
    suffix = s.pick(*list(_SIZES)[:-1])
    index = f"LOP.AND R28, {s.integer()}, {frame.UNIFORM_BYTES - _SIZES[suffix]:#x}"
    return Piece(index, f"{s.guard()}LDC{suffix} {s.integer(2)}, c[0x1][R28]")


def atomic(s: Scope) -> Piece:
    space, type = s.pick(*"GS"), s.pick("", ".S32", ".U64", ".S64")
    words = 2 if "64" in type else 1
    code, address = _place(s, space, 4 * words)
    name = "ATOM.E" if space == "G" else "ATOMS"
    operation = s.pick(*_COMMUTING, "MIN", "AND", "EXCH", "CAS", *(() if type else ("INC", "DEC")))
    operands = s.integer(words)
    if operation == "CAS":
        first = s.pick(0, 4)
        type, operands = ".64" * (words - 1), f"R{first}, R{first + words}"
    return Piece(code, f"{s.guard()}{name}.{operation}{type} {s.integer(words)}, {address}, {operands}")


def tally(s: Scope) -> Piece:
    """All threads meet in one word, which only one operation ever touches."""
    index = s.below(len(_COMMUTING))
    reduction = f"RED.E.{_COMMUTING[index]} [R28+{4 * index:#x}], {s.integer()}"
    return Piece("MOV R28, c[0x0][0x10]; MOV R29, c[0x0][0x14]", s.guard() + reduction)


def _everyone_is_here(s: Scope) -> bool:
    return s.depth == 0 and "EXIT" not in s.pops


def _full_lanes(s: Scope) -> int:
    """The width of the warp's segments in which no lane is empty. Such a lane would give garbage."""
    return min(s.writer.threads & -s.writer.threads, 32)


def exchange(s: Scope) -> Piece | None:
    if not _everyone_is_here(s):
        return None
    other = f"IMNMX.U32 R28, {s.integer()}, {s.writer.threads - 1:#x}, PT; SHL R28, R28, 0x4"
    return Piece(f"{other}; BAR.SYNC 0x0; LDS {s.integer()}, [R28+{4 * s.below(4):#x}]; BAR.SYNC 0x0")


def lockstep(s: Scope) -> Piece | None:
    """Within a warp, that needs no barrier."""
    other = f"LOP.XOR R28, R62, {frame.SLOT * s.below(_full_lanes(s)):#x}"
    code = f"STS [R62], {s.integer()}; {other}; LDS {s.integer()}, [R28]"
    return Piece(code) if _everyone_is_here(s) else None


def vote(s: Scope) -> Piece | None:
    mode = s.pick("ALL", "ANY", "EQ")
    line = f"{s.guard()}VOTE.{mode} {s.pick(s.integer(), 'RZ')}, {s.predicate()}, {s.truth()}"
    return Piece(line) if s.in_step else None


def lane(s: Scope) -> Piece:
    return Piece(f"S2R {s.integer()}, SR_{s.pick('LANEID', 'EQMASK', 'LTMASK', 'GEMASK')}")


def shuffle(s: Scope) -> Piece | None:
    width = min(_full_lanes(s), s.pick(4, 8, 32, 32))
    if not _everyone_is_here(s):
        return None
    mode = s.pick("IDX", "UP", "DOWN", "BFLY")
    bounds = 32 - width << 8 | (0 if mode == "UP" else 31)
    distance = s.pick(s.integer(), hex(s.below(width)))
    return Piece(f"SHFL.{mode} {s.predicate()}, {s.integer()}, {s.integer()}, {distance}, {bounds:#x}")


NEED_EVERYONE = frozenset((exchange, lockstep, shuffle))
