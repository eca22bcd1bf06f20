"""Emits the structured statements, and each block's copies into the phis of its successor."""

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.backends.copies import SPARE, in_sequence, phi_copies
from shaderlift.backends.glasm.emitter import Emitter
from shaderlift.backends.glasm.instructions import emit_instruction
from shaderlift.backends.glasm.registers import LONG, PART, WHOLE
from shaderlift.ir import syntax
from shaderlift.ir.handles import Block, Value


def emit_statements(e: Emitter, statements: syntax.Syntax) -> None:
    """Code branches on a condition code and never masks a write by one, which drivers have miscompiled."""
    fn, kinds, blocks = e.fn, statements.kinds, statements.blocks
    breaks: i64 = 0  # out of the innermost loop
    outer_breaks = vec[i64]()
    for index in range(len(kinds)):
        kind = kinds[index]
        if kind == syntax.BLOCK:
            _block(e, blocks[index])
        elif kind == syntax.IF or kind == syntax.UNLESS:
            _if(e, fn.condition(blocks[index]), kind)
        elif kind == syntax.ELSE:
            if kinds[index + 2] != syntax.END_IF or not _is_empty(e, blocks[index + 1]):
                e.emit("ELSE;")
        elif kind == syntax.END_IF:
            e.emit("ENDIF;")
        elif kind == syntax.LOOP:
            e.emit("REP;")
            outer_breaks, breaks = append(outer_breaks, breaks), 0
        elif kind == syntax.END_LOOP:
            # A loop without a BRK of its own may fail to load.
            e.emit("ENDREP;" if breaks else "BRK (FL); ENDREP;")
            outer_breaks, breaks = pop(outer_breaks)
        elif kind == syntax.BREAK:
            e.emit("BRK;")
            breaks += 1
        elif kind == syntax.REPEAT:
            if kinds[index + 1] != syntax.END_LOOP:
                e.emit("CONT;")
        elif index + 1 < len(kinds):
            e.emit("RET;")


def _if(e: Emitter, condition: Value, kind: i64) -> None:
    start: i64 = len(e.out)
    e.emit("MOV.U.CC T.x, ")
    e.operand(condition, ord("u"))
    e.emit("; IF NE.x;" if kind == syntax.IF else "; IF EQ.x;")
    e.mark(start, condition)


def _is_empty(e: Emitter, block: Block) -> bool:
    return not e.fn.first(block) and not len(_copies(e, block))


def _block(e: Emitter, block: Block) -> None:
    fn = e.fn
    value = fn.first(block)
    while value:
        start: i64 = len(e.out)
        emit_instruction(e, value)
        e.mark(start, value)
        value = fn.next(value)
    copies = _copies(e, block)
    if len(copies) > 2:
        _copy_at_once(e, copies)
    elif len(copies):
        _copy(e, copies[0], copies[1])


def _copies(e: Emitter, block: Block) -> vec[Value]:
    """Those of `phi_copies` that move something."""
    moving, places = vec[Value](), e.registers.places
    if e.fn.first_phi(e.fn.taken(block)):
        copies = phi_copies(e.fn, block)
        for at in range(0, len(copies), 2):
            phi, source = copies[at], copies[at + 1]
            if places[phi] != places[source]:
                moving = append(append(moving, phi), source)
    return moving


def _move_to(e: Emitter, place: i64) -> None:
    e.emit("MOV.U64 " if place & LONG else "MOV.U ")
    e.place(place)
    e.emit(", ")


def _copy(e: Emitter, phi: Value, source: Value) -> None:
    _move_to(e, e.registers.places[phi])
    e.operand(source, ord("u"))
    e.emit(";")


def _copy_at_once(e: Emitter, copies: vec[Value]) -> None:
    """Orders the copies by whole registers, since a source may be one element of another phi."""
    places = e.registers.places
    moves = vec[i64](capacity=len(copies))
    positions: dict[i64, i64] = {}  # in `copies`, by destination
    for at in range(0, len(copies), 2):
        destination = _register(places[copies[at]])
        moves = append(append(moves, destination), _register(places[copies[at + 1]]))
        positions[destination] = at
    moves = in_sequence(moves)
    for step in range(0, len(moves), 2):
        destination, source = moves[step], moves[step + 1]
        if destination == SPARE:
            e.emit("MOV.U64 L, " if source & LONG else "MOV.U T, ")
            e.place(source)
            e.emit(";")
            continue
        at = positions[destination]
        if source == SPARE:
            _move_to(e, places[copies[at]])
            e.emit("L;" if destination & LONG else "T;")
        else:
            _copy(e, copies[at], copies[at + 1])


def _register(place: i64) -> i64:
    """Constants come out as the null register, which is never a phi's."""
    return place & ~PART | WHOLE
