"""Arithmetic, from the encoding table: any row, with any modifiers, on the frame's registers."""

import re
from collections.abc import Callable

from fuzz import values
from fuzz.gcn import frame
from fuzz.gcn.scope import Scope
from fuzz.tree import Piece
from shaderlift.gcn.isa import syntax
from shaderlift.gcn.isa.rows import ROWS, Operand, Row

# These steer the wave or cross lanes, and have statements of their own; or are as precise as the host
# makes them; or can put a NaN in part of a word.
_ELSEWHERE = re.compile(
    "branch|pc_|rfe|reg_|vskip|saveexec|movrel|cmps?x|lane|mbcnt"
    "|_(rcp|rsq|sqrt|sin|cos)_|^v_(exp|log)_"
    "|cvt_f16|pkrtz"
)
_READS_SCC = re.compile("addc|subb|cselect|cmov")
_READS_BITS = re.compile("cndmask|class")
_INLINE = [str(number) for number in syntax.INLINE_NUMBERS.values() if number < 5 or number in (31, 32, 64)]


def _floats(s: Scope, words: int) -> str:
    first = s.pick(*(frame.SINGLES if words == 1 else frame.DOUBLES))
    return f"v{first}" if words == 1 else f"v[{first}:{first + 1}]"


def _scalar_operand(s: Scope, operand: Operand, literal: str) -> str:
    if operand.field == "simm16":
        return hex(values.word(s.writer.rng) & 0xFFFF)
    if operand.place == "dst":
        return s.scalar(operand.type.words, written=True)
    return s.scalar(operand.type.words) if s.chance(0.7) else s.pick(s.pick(*_INLINE), literal)


def _scalar(s: Scope, row: Row) -> Piece:
    literal = hex(values.word(s.writer.rng))
    operands = [_scalar_operand(s, operand, literal) for operand in syntax.shown_operands(row, {})]
    # What a mask has left in SCC is a vote.
    fresh = _READS_SCC.search(row.mnemonic) and (s.tidy or s.chance(0.8))
    return Piece(s.scalar_test() if fresh else "", f"{row.mnemonic} {', '.join(operands)}")


def _vector_operand(s: Scope, row: Row, operand: Operand) -> str:
    words, is_float = operand.type.words, operand.type.is_float and operand.type.bits > 16
    holds_floats = is_float and not _READS_BITS.search(row.mnemonic)
    if operand.field == "sdst":
        return s.mask(written=True)
    if operand.field == "src2" and row.format == "VOP2" and words == 2:
        return s.mask()
    if operand.place == "literal":
        return hex(values.word(s.writer.rng))
    if operand.field == "dst":
        return _floats(s, words) if holds_floats else s.vector(words)
    register = _floats(s, words) if holds_floats and s.chance(0.7) else s.vector(words)
    if "madmk" in row.mnemonic or "madak" in row.mnemonic or words > 2:
        return register
    if s.chance(0.3):
        return s.pick(s.scalar(words), s.pick(*_INLINE))
    if is_float and s.chance(0.15) and "div_scale" not in row.mnemonic:
        register = f"|{register}|"
    return s.maybe("-", 0.15) + register if is_float else register


def _vector(s: Scope, row: Row) -> Piece:
    operands = [_vector_operand(s, row, operand) for operand in syntax.shown_operands(row, {})]
    modifiers = ""
    if row.dst_type.is_float and not re.search("madmk|madak|div_scale", row.mnemonic):
        modifiers = s.maybe(" clamp", 0.1) + s.maybe(f" {s.pick(*syntax.OUTPUT_MODIFIERS.values())}", 0.1)
    before = s.lane_test() if "div_fmas" in row.mnemonic else ""
    return Piece(before, f"{row.mnemonic} {', '.join(operands)}{modifiers}")


def _family(pattern: str) -> Callable[[Scope], Piece]:
    rows = [
        row
        for row in ROWS
        if row.format.startswith(("SOP", "VOP")) and row.format != "SOPP"
        if re.fullmatch(pattern, row.mnemonic) and not _ELSEWHERE.search(row.mnemonic)
    ]
    return lambda s: (_scalar if rows[0].format[0] == "S" else _vector)(s, s.pick(*rows))


plain = _family(
    "v_(mov|cndmask|xor|and|lshlrev)_b32|v_(add|sub)_i32|v_addc_u32|v_mul_lo_u32|v_cmp_(lt|ne)_i32"
)
plain_scalar = _family("s_(mov|xor|cselect)_b32|s_(add|addc)_u32|s_(mulk|addk)_i32")
scalar = _family("s_.*")
integer = _family("v_(?!cmp|.*_f(32|64)).*")
single = _family("v_(?!cmp|.*_f64).*_f32.*")
double = _family("v_(?!cmp).*_f64.*")
comparison = _family("v_cmp.*")
