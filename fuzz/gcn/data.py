"""Statements that move data: between registers, lanes and memory. No two threads race."""

from fuzz.gcn import frame
from fuzz.gcn.scope import Scope
from fuzz.tree import Body, Piece

_BUFFER_SIZES = {"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx4": 16}
_COMMUTING = ("add", "umax", "or", "xor")
_LOGIC = ("and", "or", "xor", "andn2", "orn2", "nand", "nor", "xnor")
_OWN = frame.ROW - frame.SLOT


def rotation(s: Scope) -> Piece:
    """In a loop, its phis must be copied in parallel."""
    a, b, c = s.vector(), s.vector(), s.vector()
    return Piece(f"v_mov_b32 v28, {a}; v_mov_b32 {a}, {b}; v_mov_b32 {b}, {c}; v_mov_b32 {c}, v28")


def _single_bits(source: int, to: str) -> str:
    return f"v_cmp_o_f32 s[96:97], v{source}, v{source}; v_cndmask_b32 {to}, -1, v{source}, s[96:97]"


def from_floats(s: Scope) -> Piece:
    return Piece(_single_bits(s.pick(*frame.SINGLES), s.vector()))


def through_halves(s: Scope) -> Piece:
    a, b = s.pick(*frame.SINGLES), s.pick(*frame.SINGLES)
    narrow = s.pick(f"v_cvt_f16_f32 v28, v{a}", f"v_cvt_pkrtz_f16_f32 v28, v{a}, {s.vector()}")
    return Piece(f"{narrow}; v_cvt_f32_f16 v{b}, v28")


def _result(register: str, index: int) -> str:
    return f"buffer_store_dword {register}, v62, s[4:7], 0 offen offset:{4 * index}"


def results(s: Scope) -> Body:
    """Stores most of what the program may have computed. The rest is dead code."""
    stores = [_result(f"v{n}", n) for n in frame.INTEGERS if s.chance(0.8)]
    stores += [f"v_mov_b32 v28, {s.scalar()}; {_result('v28', n)}" for n in (16, 17) if s.chance()]
    stores += [f"v_cndmask_b32 v28, 0, 1, {s.mask()}; {_result('v28', n)}" for n in (18, 19) if s.chance()]
    return [Piece(store) for store in stores]


def float_results(written: set[int]) -> Body:
    stores = {n: f"{_single_bits(n, 'v28')}; {_result('v28', n)}" for n in frame.SINGLES}
    for n in frame.DOUBLES:
        words = (f"v_cndmask_b32 v28, -1, v{at}, s[96:97]; {_result('v28', at)}" for at in (n, n + 1))
        stores[n] = "; ".join((f"v_cmp_o_f64 s[96:97], v[{n}:{n + 1}], v[{n}:{n + 1}]", *words))
    return [Piece(store) for n, store in stores.items() if n in written]


# Masks.


def mask_logic(s: Scope) -> Piece:
    to, a, b = s.mask(written=True), s.mask(), s.pick(s.mask(), s.mask(), "exec")
    return Piece(
        s.pick(
            f"s_{s.pick(*_LOGIC)}_b64 {to}, {a}, {b}",
            f"s_{s.pick('mov', 'not')}_b64 {to}, {s.pick(b, b, '0', '-1')}",
            f"{s.scalar_test()}; s_cselect_b64 {to}, {s.pick(a, '-1')}, {s.pick(b, '0')}",
            f"v_cndmask_b32 {s.vector()}, {s.vector()}, {s.vector()}, {a}",
        )
    )


def mask_merge(s: Scope) -> Piece:
    """How a compiler gives a truth to code outside the region: it keeps the bits of inactive lanes."""
    to = s.mask()
    return Piece(s.lane_test(), f"s_andn2_b64 {to}, {to}, exec; s_or_b64 {to}, {to}, vcc")


def scalar_mask(s: Scope) -> Piece:
    return Piece(f"s_mov_b64 {s.mask(written=True)}, {s.scalar(2)}")


# The wave.


def ballot(s: Scope) -> Piece:
    to = s.scalar(written=True)
    use = s.pick(
        f"s_{s.pick('bcnt1', 'ff1', 'flbit')}_i32_b64 {to}, vcc",
        f"s_mov_b32 {to}, vcc_{s.pick('lo', 'hi')}",
        f"s_mov_b64 {s.scalar(2, written=True)}, vcc",
        f"s_or_b64 vcc, vcc, 0; s_cselect_b32 {to}, {s.scalar()}, 7",
        f"v_mbcnt_lo_u32_b32 v28, vcc_lo, 0; v_mbcnt_hi_u32_b32 {s.vector()}, vcc_hi, v28",
    )
    return Piece(s.lane_test(), use)


def read_lane(s: Scope) -> Piece:
    """It stays among the lanes that every wave has, since the others give garbage."""
    lanes = 1 << (s.writer.threads % 64 or 64).bit_length() - 1
    lane = f"s_and_b32 s96, {s.scalar()}, {lanes - 1}" if s.chance() else f"s_mov_b32 s96, {s.below(lanes)}"
    (past,), scalar, vector = s.labels(1), s.scalar(written=True), s.vector()
    may_write = len(s.levels) == 1  # no compiler counts on a write to a lane that sits out
    if may_write and s.chance(0.3):
        return Piece(lane, f"v_writelane_b32 {vector}, {scalar}, s96")
    if s.chance():
        return Piece(lane, f"v_readlane_b32 {scalar}, {vector}, s96")
    return Piece(f"s_cbranch_execz {past}; v_readfirstlane_b32 {scalar}, {vector}; {past}:")


def swizzle(s: Scope) -> Piece | None:
    last = min(s.writer.threads & -s.writer.threads, 32) - 1
    pattern = s.pick(
        0x8000 | s.below(256), 31 & ~s.below(32) | s.below(last + 1) << 5 | s.below(last + 1) << 10
    )
    return Piece(f"ds_swizzle_b32 {s.vector()}, {s.vector()} offset:{pattern}") if last >= 3 else None


def spill(s: Scope) -> Piece:
    """A pair of SGPRs waits in two lanes, and perhaps in scratch, while other code runs."""
    register, lane = f"v{20 + s.depth // 2}", 2 * (s.depth % 2)
    first = s.levels[-1].scalars[0] + s.pick(0, 2, 4, 6)
    save = "; ".join(f"v_writelane_b32 {register}, s{first + n}, {lane + n}" for n in range(2))
    load = "; ".join(f"v_readlane_b32 s{first + n}, {register}, {lane + n}" for n in range(2))
    if s.chance(0.3):
        operands = f"{register}, off, s[8:11], 0 offset:{frame.SLOT + 4 * s.depth}"
        before, after = "s_mov_b64 s[96:97], exec; s_mov_b64 exec, -1", "s_mov_b64 exec, s[96:97]"
        save += f"; {before}; buffer_store_dword {operands}; {after}"
        load = f"{before}; buffer_load_dword {operands}; {after}; {load}"
    return Piece(save, s.inner(exits=(), ahead=()).body(), load)


def loose_spill(s: Scope) -> Piece | None:
    write, read = f"v_writelane_b32 v20, {s.scalar()}", f"v_readlane_b32 {s.scalar(written=True)}, v20"
    other = s.pick(f"v_mov_b32 v20, {s.vector()}", f"v_mov_b32 {s.vector()}, v20")
    line = other if s.chance(0.1) else f"{s.pick(write, read)}, {s.below(4)}"
    return None if s.tidy else Piece(line)


def relative_move(s: Scope) -> Piece:
    move = s.pick(f"v_movrels_b32 {s.vector()}, v{s.below(5)}", f"v_movreld_b32 v{s.below(5)}, {s.vector()}")
    return Piece(f"s_and_b32 m0, {s.scalar()}, 3; {move}; s_mov_b32 m0, -1")


# Memory.


def _offset(s: Scope, base: str, size: int) -> str:
    """Code that leaves in v28 a place in the thread's own memory."""
    if s.chance():
        return f"v_or_b32 v28, {size * s.below(frame.SLOT // size)}, {base}"
    return f"v_and_b32 v28, {frame.SLOT - size}, {s.vector()}; v_or_b32 v28, {base}, v28"


_POINTER = (
    f"s_movk_i32 s98, {_OWN}; v_add_i32 v28, s[96:97], s98, v28"
    "; v_mov_b32 v29, s5; v_add_i32 v28, s[96:97], s4, v28; v_addc_u32 v29, s[96:97], 0, v29, s[96:97]"
)


def access(s: Scope) -> Piece:
    name, loads = s.pick(*_BUFFER_SIZES), s.chance()
    size = _BUFFER_SIZES[name]
    data, verb = s.vector(max(size // 4, 1)), "load" if loads else "store"
    name = s.pick(*"us") + name if loads and size < 4 else name
    if s.chance(0.3):
        operands = f"{data}, v[28:29]" if loads else f"v[28:29], {data}"
        return Piece(_offset(s, "v62", size), _POINTER, f"flat_{verb}_{name} {operands}")
    if size <= 4 and s.chance(0.4):
        if s.chance():
            return Piece(f"buffer_{verb}_{name} {data}, off, s[8:11], 0 offset:{4 * s.below(4)}")
        return Piece(_offset(s, "0", size), f"buffer_{verb}_{name} {data}, v28, s[8:11], 0 offen")
    return Piece(_offset(s, "v62", size), f"buffer_{verb}_{name} {data}, v28, s[4:7], 0 offen offset:{_OWN}")


def out_of_bounds(s: Scope) -> Piece:
    """A load that may well pass the end of the input, or a store that surely passes that of the output."""
    if s.chance(0.2):
        far = f"v_or_b32 v28, {s.pick(0x8000, 0x8000_0000):#x}, {s.vector()}"
        return Piece(far, f"buffer_store_dword {s.vector()}, v28, s[4:7], 0 offen")
    offset, words = f"v_and_b32 v28, {s.pick(0x1FC, 0xFFC, -4)}, {s.vector()}", s.pick(1, 1, 2, 4)
    load = f"buffer_load_dword{f'x{words}' * (words > 1)} {s.vector(words)}, v28, s[0:3], {s.pick(0, 0, 16)}"
    vector = f"{offset}; {load} offen offset:{s.pick(0, 4, 64)}"
    scalar = f"s_and_b32 s96, {s.scalar()}, 0xfc; s_buffer_load_dword {s.scalar(written=True)}, s[0:3], s96"
    return Piece(s.pick(vector, scalar))


def descriptor(s: Scope) -> Piece:
    """Chooses a buffer, or reads from whichever has been chosen."""
    if len(s.levels) == 1 and s.chance():
        copy = "s_mov_b64 s[100:101], s[0:1]; s_mov_b64 s[102:103], s[2:3]"
        return Piece(s.pick(copy, f"s_load_dwordx4 s[100:103], s[12:13], {s.pick(0, 4):#x}"))
    vector = f"buffer_load_dword {s.vector()}, v60, s[100:103], 0 offen"
    return Piece(
        s.pick(vector, f"s_buffer_load_dword {s.scalar(written=True)}, s[100:103], {s.below(20):#x}")
    )


def shared(s: Scope) -> Piece:
    bits = s.pick(32, 32, 64)
    a, b, c = (s.vector(bits // 32) for _ in range(3))
    operation = s.pick(
        *(f"{name}_rtn_u" for name in ("add", "rsub", "inc", "dec", "min")), "max_rtn_i", "xor_rtn_b"
    )
    line = s.pick(
        f"ds_read_b{bits} {a}, v28",
        f"ds_write_b{bits} v28, {a}",
        f"ds_{s.pick('read_u8', 'read_i16')} {s.vector()}, v28",
        f"ds_{s.pick('write_b8', 'write_b16')} v28, {s.vector()}",
        f"ds_{operation}{bits} {a}, v28, {b}",
        f"ds_{s.pick('cmpst', 'mskor')}_rtn_b{bits} {a}, v28, {b}, {c}",
    )
    return Piece(_offset(s, "v60", bits // 8), line)


def atomic(s: Scope) -> Piece:
    name, words = s.pick(*_COMMUTING, "swap", "cmpswap", "sub", "smin", "inc", "dec"), s.pick(1, 1, 2)
    data = s.vector(words * (2 if name == "cmpswap" else 1))
    line = f"buffer_atomic_{name}{'_x2' * (words - 1)} {data}, v28, s[4:7], 0 offen offset:{_OWN}"
    return Piece(_offset(s, "v62", 4 * words), line + s.maybe(" glc"))


def tally(s: Scope) -> Piece:
    """All threads meet in one word, which only one operation ever touches."""
    index = s.below(len(_COMMUTING))
    place = f"v_mov_b32 v28, {frame.ROW * s.writer.threads + 4 * index}"
    return Piece(place, f"buffer_atomic_{_COMMUTING[index]} {s.vector()}, v28, s[4:7], 0 offen")


def exchange(s: Scope) -> Piece | None:
    other = f"v_min_u32 v28, {s.writer.threads - 1}, {s.vector()}; v_lshlrev_b32 v28, 4, v28"
    everyone_is_here = s.depth == 0 and not s.exits
    return (
        Piece(f"{other}; s_barrier; ds_read_b32 {s.vector()}, v28; s_barrier") if everyone_is_here else None
    )


def lockstep(s: Scope) -> Piece:
    """Within a wave, that needs no barrier."""
    distance = frame.SLOT * s.below(min(s.writer.threads & -s.writer.threads, 64))
    return Piece(
        f"ds_write_b32 v60, {s.vector()}; v_xor_b32 v28, {distance}, v60; ds_read_b32 {s.vector()}, v28"
    )
