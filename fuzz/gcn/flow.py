"""Control flow that always ends: by EXEC, in the ways that compilers have, and by scalar branches."""

from dataclasses import replace

from fuzz.gcn import data, frame
from fuzz.gcn.scope import Scope
from fuzz.tree import Body, Piece

# Lanes that go their own ways.


def _skip(s: Scope, label: str) -> str:
    return s.maybe(f"s_cbranch_execz {label}", 0.8)


def masked_branch(s: Scope) -> Piece:
    (end,), saved = s.labels(1), s.level.saved
    start, inner = s.masked(saved)
    enter = s.pick(
        f"{s.lane_test()}; s_and_saveexec_b64 {saved}, vcc",
        f"s_and_saveexec_b64 {saved}, {s.mask()}",
        f"s_mov_b64 {saved}, exec; v_cmpx_lt_i32 vcc, {s.vector()}, {s.vector()}",
    )
    restore = s.pick(f"s_or_b64 exec, exec, {saved}", f"s_mov_b64 exec, {saved}")
    return Piece(enter, _skip(s, end), start, _leaving(inner, end).body(), f"{end}:", restore)


def masked_choice(s: Scope) -> Piece:
    (other, end), saved, rest = s.labels(2), s.level.saved, s.level.spare
    if s.chance():
        enter = f"s_and_saveexec_b64 {saved}, vcc; s_xor_b64 {saved}, exec, {saved}"
        by_way_of_both = f"s_or_saveexec_b64 {saved}, {saved}; s_xor_b64 exec, exec, {saved}"
        turn = s.pick(f"s_andn2_saveexec_b64 {saved}, {saved}", by_way_of_both)
        restore = f"s_or_b64 exec, exec, {saved}"
    else:
        enter = f"s_and_saveexec_b64 {saved}, vcc; s_andn2_b64 {rest}, {saved}, exec"
        turn, restore = f"s_mov_b64 exec, {rest}", f"s_mov_b64 exec, {saved}"
    (start, first), (restart, second) = s.masked(saved), s.masked(saved)
    then = (s.lane_test(), enter, _skip(s, other), start, first.body())
    return Piece(*then, f"{other}:", turn, _skip(s, end), restart, second.body(), f"{end}:", restore)


def _leaving(s: Scope, label: str) -> Scope:
    """Lanes may leave for the end of this region, where the last saved mask takes them back."""
    return replace(s, exits=(*s.exits, (len(s.saved), label)))


def _trips(s: Scope) -> tuple[str, str]:
    """Code that starts a loop's counter, and code that sets VCC in the lanes that are done."""
    source = s.pick(s.vector(), "v63")
    if s.chance():
        counter = f"v{24 + s.depth}"
        step = f"v_add_i32 {counter}, vcc, -1, {counter}; v_cmp_gt_i32 vcc, 0, {counter}"
        return f"v_and_b32 {counter}, 3, {source}", step
    counter, limit = s.level.counter, f"v{24 + s.depth}"
    step = f"s_add_i32 {counter}, {counter}, 1; v_cmp_gt_i32 vcc, {counter}, {limit}"
    return f"s_mov_b32 {counter}, 0; v_and_b32 {limit}, 3, {source}", step


def masked_loop(s: Scope) -> Piece:
    (top, end), saved, (count, step) = s.labels(2), s.level.saved, _trips(s)
    start, inner = s.masked(saved)
    if s.chance(0.4):
        gather = f"s_or_b64 {saved}, vcc, {saved}; s_andn2_b64 exec, exec, {saved}; s_cbranch_execnz {top}"
        before = f"{count}; {start}; s_mov_b64 {saved}, 0; {top}:"
        return Piece(before, inner.body(), step, gather, f"s_or_b64 exec, exec, {saved}")
    before, body = f"{count}; {start}; s_mov_b64 {saved}, exec; {top}:", _leaving(inner, end).body()
    drop, after = f"{step}; s_andn2_b64 exec, exec, vcc", f"{end}:; s_mov_b64 exec, {saved}"
    if s.chance():
        return Piece(before, body, drop, f"s_cbranch_{s.pick('execnz', 'scc1')} {top}", after)
    return Piece(before, drop, f"s_cbranch_{s.pick('execz', 'scc0')} {end}", body, f"s_branch {top}", after)


def waterfall(s: Scope) -> Piece:
    """One trip for each value that the lanes have."""
    (top, end), level = s.labels(2), s.level
    start, inner = s.masked(level.saved, level.spare)
    key, value = f"v{24 + s.depth}", inner.scalar(written=True)
    before = (
        f"s_mov_b64 {level.saved}, exec; s_cbranch_execz {end}; v_and_b32 {key}, 3, {s.vector()}; {start}"
    )
    choose = f"v_readfirstlane_b32 {value}, {key}; v_cmp_eq_u32 vcc, {value}, {key}"
    enter = f"s_and_saveexec_b64 {level.spare}, vcc; s_xor_b64 {level.spare}, {level.spare}, exec"
    repeat = f"s_mov_b64 exec, {level.spare}; s_cbranch_execnz {top}; {end}:; s_mov_b64 exec, {level.saved}"
    return Piece(before, f"{top}:", choose, enter, inner.body(), repeat)


def leave(s: Scope) -> Piece | None:
    """Some lanes break out, or end: they go from EXEC, and from every mask that was saved on the way."""
    if not s.exits:
        return None
    kept, label = s.pick(*s.exits)
    drops = [f"s_andn2_b64 {mask}, {mask}, vcc" for mask in (*s.saved[kept:], "exec")]
    return Piece(s.lane_test(), *drops, _skip(s, label) if label and kept == len(s.saved) else "")


def any_exec(s: Scope) -> Piece | None:
    """EXEC becomes any mask of the lanes that are there, even of those that sit out."""
    if s.tidy:
        return None
    (end,), saved = s.labels(1), s.level.saved
    operation = s.pick("or", "xor", "andn2", "orn2", "nand", "nor", "xnor")
    enter = f"s_{operation}_b64 s[96:97], {s.mask()}, exec; s_mov_b64 {saved}, exec"
    body = s.inner(saved=(*s.saved, saved), exits=(), ahead=()).body()
    after = f"{end}:; s_mov_b64 exec, {saved}"
    return Piece(enter, "s_and_b64 exec, s[96:97], s[14:15]", _skip(s, end), body, after)


# The whole wave.


def _wave_test(s: Scope) -> str:
    """Code that ends in a conditional branch, all but its label."""
    by_vcc = f"s_cbranch_{s.pick('vccz', 'vccnz')}"
    by_scc = f"{s.scalar_test()}; s_cbranch_scc{s.below(2)}"
    if data.ballot in s.writer.kinds and s.chance():
        return f"{s.lane_test()}; {by_vcc}"
    return s.pick(
        by_scc,
        by_scc,
        f"v_cmp_lt_i32 vcc, {s.scalar()}, 3; {by_vcc}",
        f"{s.scalar_test()}; s_cselect_b64 vcc, -1, 0; s_and_b64 vcc, exec, vcc; {by_vcc}",
    )


def vote(s: Scope) -> Piece | None:
    """A branch on a mask as it is, with the bits of lanes that sit out."""
    (end,) = s.labels(1)
    mask = s.pick(s.mask(), s.mask(), "exec")
    test = f"s_{s.pick('or', 'nor')}_b64 vcc, {mask}, 0; s_cbranch_{s.pick('vccz', 'vccnz', 'scc0')} {end}"
    return None if s.tidy else Piece(test, s.inner().body(), f"{end}:")


def scalar_branch(s: Scope) -> Piece:
    other, end = s.labels(2)
    first = s.inner(ahead=(*s.ahead, other, end)).body()
    if s.chance():
        return Piece(f"{_wave_test(s)} {other}", first, f"{other}:; {end}:")
    return Piece(f"{_wave_test(s)} {other}", first, f"s_branch {end}; {other}:", s.inner().body(), f"{end}:")


def scalar_loop(s: Scope) -> Piece:
    (top, latch, end), counter = s.labels(3), s.level.counter
    body = s.inner(ahead=(*s.ahead, latch, end)).body()
    step = f"s_sub_u32 {counter}, {counter}, 1; s_cbranch_scc0 {top}"
    return Piece(f"s_and_b32 {counter}, {s.scalar()}, 3; {top}:", body, f"{latch}:; {step}; {end}:")


def jump_ahead(s: Scope) -> Piece | None:
    return Piece(f"{_wave_test(s)} {s.pick(*s.ahead)}") if s.ahead else None


def tangle(s: Scope) -> Piece:
    """Blocks that jump into each other, which often makes a loop with several entries."""
    labels, fuel = s.labels(2 + s.below(2)), s.level.counter

    def jump() -> Piece:
        (past,) = s.labels(1)
        spend = f"s_add_i32 {fuel}, {fuel}, -1; s_cmp_gt_i32 {fuel}, 0; s_cbranch_scc1 {s.pick(*labels)}"
        return Piece(f"{_wave_test(s)} {past}; {spend}; {past}:")

    parts: list[str | Body] = [f"s_mov_b32 {fuel}, 4", [jump()]]
    for label in labels:
        parts += [f"{label}:", [*s.inner().body(), jump()]]
    return Piece(*parts)


def call(s: Scope) -> Piece:
    """One function, called from one place or two. Its address is that after s_getpc and one branch."""
    (past,), low, link = s.labels(1), s.level.link, s.level.spare
    address, inner = frame.pair(low), s.inner(exits=(), ahead=())
    define = (f"s_getpc_b64 {address}; s_branch {past}", inner.body(), f"s_setpc_b64 {link}; {past}:")
    find = f"s_add_u32 s{low}, s{low}, 4; s_addc_u32 s{low + 1}, s{low + 1}, 0"
    enter = f"s_swappc_b64 {link}, {address}"
    return Piece(*define, find, enter, inner.body(), s.maybe(enter))
