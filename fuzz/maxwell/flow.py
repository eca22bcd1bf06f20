"""Control flow that always ends, with the reconvergence stack and without."""

from dataclasses import replace

from fuzz.maxwell import data
from fuzz.maxwell.scope import Scope
from fuzz.tree import Body, Piece


def _pushed(s: Scope, *pops: str) -> Scope:
    return s.inner(pops=(*s.pops, *pops), ahead=(), anywhere=())


def _unstacked(s: Scope) -> tuple[str, Scope, str]:
    """For flow after which lanes need not meet: what comes before it, its scope, and what comes after it."""
    if s.in_step and s.writer.kinds.keys() & {data.vote, *data.NEED_EVERYONE}:
        (end,) = s.labels(1)
        return f"SSY {end}", replace(_pushed(s, "SYNC"), in_step=False), f"SYNC; {end}:"
    return "", s.inner(in_step=False), ""


def _towards(s: Scope, *labels: str) -> Scope:
    return replace(s, ahead=(*s.ahead, *labels))


def synced_branch(s: Scope) -> Piece:
    (other, end), (test, guard), inner = s.labels(2), s.test(), _pushed(s, "SYNC")
    if s.chance():
        return Piece(test, f"SSY {end}; {guard} SYNC", inner.body(), f"SYNC; {end}:")
    first, second = inner.body(), inner.body()
    return Piece(test, f"SSY {end}; {guard} BRA {other}", first, f"SYNC; {other}:", second, f"SYNC; {end}:")


def bare_branch(s: Scope) -> Piece:
    (other, end), (test, guard), (before, inner, after) = s.labels(2), s.test(), _unstacked(s)
    branch = s.pick(f"{guard} BRA {other}", f"{guard} BRA CC.{s.pick('LT', 'NE', 'HI', 'GEU')}, {other}")
    first = _towards(inner, other, end).body()
    if s.chance():
        return Piece(before, test, branch, first, f"{other}:; {end}:", after)
    second = _towards(inner, end).body()
    return Piece(before, test, branch, first, f"BRA {end}; {other}:", second, f"{end}:", after)


def _counter(s: Scope) -> tuple[str, str]:
    """Code that starts a loop's counter, and code that sets P6 while trips are left."""
    counter = f"R{20 + s.depth}"
    start = s.pick(f"MOV {counter}, 0x3", f"LOP.AND {counter}, {s.pick(s.integer(), 'R63')}, 0x3")
    return start, f"IADD {counter}, {counter}, -0x1; ISETP.GE.AND P6, PT, {counter}, RZ, PT"


def stacked_loop(s: Scope) -> Piece:
    (top, end), (start, count) = s.labels(2), _counter(s)
    if s.chance():
        body = _pushed(s, "BRK", "CONT").body()
        return Piece(start, f"PBK {end}; {top}:; PCNT {top}", count, "@!P6 BRK", body, f"CONT; {end}:")
    # With no PCNT here, an outer CONT would discard this loop's entry, and is as good as any other exit.
    body = _pushed(s, "BRK").body()
    return Piece(start, f"PBK {end}; {top}:", body, count, f"@P6 BRA {top}; BRK; {end}:")


def bare_loop(s: Scope) -> Piece:
    (top, latch, end), (start, count), (before, inner, after) = s.labels(3), _counter(s), _unstacked(s)
    body = _towards(inner, latch, end).body()
    if s.chance():
        return Piece(before, start, f"{top}:", body, f"{latch}:", count, f"@P6 BRA {top}; {end}:", after)
    head = f"{top}:; {latch}:; {count}; @!P6 BRA {end}"
    return Piece(before, start, head, body, f"BRA {top}; {end}:", after)


def _jump_anywhere(s: Scope) -> Piece:
    (test, guard), label = s.test(), s.pick(*s.anywhere)
    return Piece(test, f"IADD R24, R24, -0x1; ISETP.GT.AND P6, PT, R24, RZ, {guard[1:]}; @P6 BRA {label}")


def tangle(s: Scope) -> Piece:
    """Blocks that jump into each other, which often makes a loop with several entries."""
    labels, (before, inner, after) = s.labels(2 + s.below(3)), _unstacked(s)
    inner = replace(inner, anywhere=(*inner.anywhere, *labels))
    parts: list[str | Body] = [[_jump_anywhere(inner)]]
    for label in labels:
        parts += [f"{label}:", [*inner.body(), _jump_anywhere(inner)]]
    return Piece(before, *parts, after)


def switch(s: Scope) -> Piece:
    (table, end, *cases), (before, inner, after) = s.labels(5), _unstacked(s)
    index = f"LOP.AND R28, {s.integer()}, 0x7; IMNMX.U32 R28, R28, 0x5, PT; SHL R28, R28, 0x2"
    parts: list[str | Body] = [f"{index}; LDC R28, c[0x2][R28+{table}]; JMX R28; {table}:"]
    parts += [f"BRA {case}" for case in cases]
    for case in cases:
        parts += [f"{case}:", _towards(inner, end).body(), s.maybe(f"BRA {end}", 0.7)]
    return Piece(before, *parts, f"{end}:", after)


def call(s: Scope) -> Piece:
    """One function, called from one place or two."""
    function, past = s.labels(2)
    body = s.inner(pops=("RET", *{"EXIT"}.intersection(s.pops)), ahead=(), anywhere=()).body()
    again: tuple[Body, str] = (s.inner().body(), s.maybe(f"CAL {function}"))
    return Piece(f"BRA {past}; {function}:", body, f"RET; {past}:; CAL {function}", *again)


def leave(s: Scope) -> Piece | None:
    if s.anywhere and s.chance():
        return _jump_anywhere(s)
    ways = [*s.pops, *(f"BRA {label}" for label in s.ahead)]
    if not ways or not s.depth:
        return None
    (past,), (test, guard), way = s.labels(1), s.test(), s.pick(*ways)
    if s.chance(0.7):
        return Piece(test, f"{guard} {way}")
    on_the_way = replace(s, in_step=False, depth=s.depth + 1).body() if s.writer.room > 0 else []
    return Piece(test, f"{guard} BRA {past}", on_the_way, f"{way}; {past}:")
