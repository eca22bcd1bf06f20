"""Runs a function's integer code on one lane, by the opcode table's folds."""

from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.text_parser import parse_program

HEADER = "shaderlift-ir 1 maxwell compute\n"
WORD = 0xFFFF_FFFF


def parse(text):
    return parse_program(HEADER + text.replace(";", "\n"))


def compute(opcode, operands, width, result_width, imm=0):
    padded = [*operands, 0, 0, 0][:4]
    return int(op.TABLE[opcode].fold(op.Constants(*padded, width, result_width, imm))) % (1 << result_width)


def evaluate(fn, bank=(), host=(), most_blocks=100_000):
    """The (address, value) of each store. Garbage is None, and so is all that depends on it.

    `host` maps more opcodes to functions of their operands.
    """
    values, stores = {}, []

    def get(value):
        if fn.is_constant(value):
            return fn.imm(value) % (1 << 64)
        return None if fn.opcode(value) == op.UNDEFINED else values[value]

    def chain(value):
        while value:
            yield value
            value = fn.next(value)

    block, previous = fn.entry, None
    for _ in range(most_blocks):
        if previous:
            edge = fn.predecessor_index(block, previous)
            values |= {phi: get(fn.arg(phi, edge)) for phi in chain(fn.first_phi(block))}
        for value in chain(fn.first(block)):
            opcode = fn.opcode(value)
            args = [get(arg) for index in range(fn.arg_count(value)) if (arg := fn.arg(value, index))]
            if opcode == op.STORE:
                stores.append(tuple(args))
            elif opcode == op.LOAD_CONSTANT:
                values[value] = bank[args[0] // 4]
            elif opcode in host:
                values[value] = host[opcode](*args)
            elif opcode == op.EXTRACT:
                values[value] = args[0][fn.imm(value)]
            else:
                widths = types.width_of(fn.type(fn.arg(value, 0))), types.width_of(fn.type(value))
                values[value] = None if None in args else compute(opcode, args, *widths, fn.imm(value))
        if not fn.taken(block):
            return stores
        truth = get(fn.condition(block)) if fn.not_taken(block) else True
        assert truth is not None, "a branch on garbage"
        block, previous = fn.taken(block) if truth else fn.not_taken(block), block
    raise AssertionError("the function does not end")
