"""Programs over arbitrary graphs, as a model in Python, as IR and as Maxwell assembly.

Each node updates one of three variables. It then goes to `onward`, which is a later node, or on a bit of the
result to `other`, which is any. Every run ends, since `other` is taken only while there is fuel.
"""

from typing import NamedTuple

from guest import FINISH
from ir.programs import WORD, read, write

from shaderlift.ir import cfg
from shaderlift.ir.builder import Builder
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.types import U32

FUEL = 3  # the fourth variable


class Node(NamedTuple):
    onward: int | None  # None returns
    other: int | None = None
    variables: tuple[int, int, int] = (0, 0, 1)  # the first becomes 4 * the second + the third + a constant
    bits: int = 0x40  # `other` needs all of these clear


def _salt(number):
    return (number + 1) * 0x9E37_79B9 & WORD


def random_graph(rng, size):
    reach, backward = rng.choice((2, 4, size)), rng.choice((0, 0.2, 0.5))
    nodes = []
    for number in range(size - 1):
        onward = min(number + rng.choice((1, 1, rng.randint(1, reach))), size - 1)
        other = number + rng.randint(-reach, 0) if rng.random() < backward else number + rng.randint(1, reach)
        other = None if rng.random() < 0.2 or other == onward or not 0 <= other < size else other
        variables = rng.randrange(3), rng.randrange(3), rng.randrange(3)
        returns = number > 2 and rng.random() < 0.04
        nodes.append(Node(None) if returns else Node(onward, other, variables, 1 << rng.randrange(4, 12)))
    return [*nodes, Node(None)]


def nested_ifs(depth):
    """Each level has code after its inner one."""
    opening = [Node(level + 1, 2 * depth - level, (level % 3, 0, 1), 0x3E0) for level in range(depth)]
    return [
        *opening,
        *(Node(depth + level + 1, None, (level % 3, 2, 1)) for level in range(depth)),
        Node(None),
    ]


def nested_loops(depth):
    """From the innermost body, a branch leaves for each loop's latch, and another for each loop's header."""
    targets = [*range(3 * depth + 1, 4 * depth + 1), *range(depth)]
    headers = [Node(level + 1, None, (level % 3, 1, 2)) for level in range(depth)]
    body = [Node(depth + at + 1, target, (at % 3, 0, 1), 0x70) for at, target in enumerate(targets)]
    latches = [Node(3 * depth + at + 1, depth - 1 - at, (at % 3, 2, 0)) for at in range(depth)]
    return [*headers, *body, *latches, Node(None)]


def model(nodes, inputs):
    state, number = list(inputs), 0
    while True:
        node = nodes[number]
        result, scaled, added = node.variables
        state[result] = 4 * state[scaled] + state[added] + _salt(number) & WORD
        if node.onward is None:
            return state
        strays = node.other is not None and state[FUEL] > 0 and not state[result] & node.bits
        state[FUEL] -= strays
        number = node.other if strays else node.onward


def as_program(nodes):
    """Each thread reads the variables from its input, and writes them to its output."""
    program = Program.empty("maxwell", "compute")
    fn = program.fn
    blocks = [fn.add_block() for _ in nodes]
    fn.jump(fn.entry, blocks[0])
    for number, node in enumerate(nodes):
        if node.other is not None:
            sides = (node.other, node.onward) if number % 2 else (node.onward, node.other)
            fn.branch(blocks[number], 0, *(blocks[side] for side in sides))
        elif node.onward is not None:
            fn.jump(blocks[number], blocks[node.onward])
    cfg.normalise(fn)

    ir, ssa = Builder(fn), Ssa(fn)
    for variable in range(4):
        ssa.write(variable, fn.entry, read(ir, variable))
    for block in list(fn.order)[1:]:
        ssa.filling = fn.position(block)
        ir.at_end(block)
        _fill(ir, ssa, block - blocks[0], nodes[block - blocks[0]])
    ssa.finish()
    return program


def _fill(ir, ssa, number, node):
    def get(variable):
        return ssa.read(variable, ir.block, U32)

    result, scaled, added = node.variables
    total = ir.iadd(ir.iadd(ir.shl(get(scaled), ir.u32(2)), get(added)), ir.u32(_salt(number)))
    ssa.write(result, ir.block, total)
    if node.onward is None:
        for variable in range(4):
            write(ir, variable, get(variable))
    elif node.other is not None:
        strays = ir.and_(ir.ine(get(FUEL), ir.u32(0)), ir.not_(ir.any_bits(total, node.bits)))
        ssa.write(FUEL, ir.block, ir.isub(get(FUEL), ir.one_if(strays)))
        ir.fn.set_condition(ir.block, ir.not_if(number % 2 == 0, strays))


def as_assembly(nodes):
    lines = []
    for number, node in enumerate(nodes):
        result, scaled, added = node.variables
        lines += [f"n{number}: ISCADD R{result}, R{scaled}, R{added}, 0x2", f"MOV32I R4, {_salt(number):#x}"]
        lines += [f"IADD R{result}, R{result}, R4"]
        if node.other is not None:
            lines += [f"LOP32I.AND R4, R{result}, {node.bits:#x}", "ISETP.NE.AND P0, PT, R3, RZ, PT"]
            lines += ["ISETP.EQ.AND P0, PT, R4, RZ, P0", "@P0 IADD R3, R3, -0x1", f"@P0 BRA n{node.other}"]
        lines.append(FINISH if node.onward is None else f"BRA n{node.onward}")
    return "\n".join(lines)


def random_inputs(rng, count):
    return [[*(rng.getrandbits(32) for _ in range(3)), rng.choice((1, 5, 30))] for _ in range(count)]
