"""Parses IR from a few lines, and runs it on the interpreter."""

import struct

from shaderlift.interp import Launch, interpret
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types, variables
from shaderlift.ir.text_parser import parse_program

HEADER = "shaderlift-ir 1 maxwell compute\n"
WORD = 0xFFFF_FFFF
ROW = 64  # words of input, and of output, for each thread


def parse(text):
    return parse_program(HEADER + text.replace(";", "\n"))


def _offset(ir, word):
    return ir.iadd(ir.imul(ir.input(variables.LOCAL_INDEX), ir.u32(4 * ROW)), ir.u32(4 * word))


def read(ir, word):
    """A word of the thread's input."""
    return ir.build(op.LOAD_CONSTANT, types.U32, 0, _offset(ir, word))


def write(ir, word, value):
    """To the thread's output. A 64-bit value takes two words."""
    type = ir.fn.type(value)
    parts = (ir.low(value), ir.high(value)) if types.width_of(type) == 64 else (value,)
    for at, part in enumerate(parts, word):
        bits = ir.one_if(part) if type == types.BOOL else ir.bitcast(types.U32, part)
        ir.effect(op.STORE, attr.GLOBAL | attr.size_field(4), _offset(ir, at), ir.u32(0), bits)


def run(program, inputs, words, **launch):
    """One thread for each row of inputs. Gives the first words of each one's output."""
    program.group_size = (len(inputs), 1, 1)
    bank = b"".join(struct.pack(f"<{len(row)}I", *row).ljust(4 * ROW, b"\0") for row in inputs)
    out = bytearray(len(bank))
    interpret(program, Launch(banks={0: bank}, memory={0: out}, **launch))
    return [list(row[:words]) for row in struct.iter_unpack(f"<{ROW}I", out)]
