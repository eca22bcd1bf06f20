"""Checks a Function's invariants: the graph, phi order, types, dominance and structure."""

from typing import NoReturn

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import syntax, types
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NO_BLOCK, Block, Value
from shaderlift.model import ShaderError

_CLASSES = {
    "i": (types.U32, types.U64),
    "f": (types.F32, types.F64),
    "l": (types.BOOL, types.U32, types.U64),
    "t": tuple(range(types.BOOL, len(types.NAMES))),
}


def verify(fn: Function) -> None:
    _check_graph(fn)
    places = {value: place for place, value in enumerate(fn.instructions())}
    for value in places:
        _check_types(fn, value)
        _check_dominance(fn, value, places)
    for block in fn.order:
        condition = fn.condition(block)
        if fn.not_taken(block) and not (fn.type(condition) == types.BOOL and _reaches(fn, condition, block)):
            _fail(fn, block, "its condition is not a bool that is defined on every path to it")
    if fn.syntax is not None:
        _check_structure(fn, fn.syntax)


def _fail(fn: Function, block: Block, problem: str) -> NoReturn:
    raise ShaderError(f"invalid IR in b{fn.position(block)}: {problem}")


def _reject(fn: Function, value: Value, problem: str) -> NoReturn:
    _fail(fn, fn.block_of(value), f"{op.TABLE[fn.opcode(value)].name} {problem}")


def _check_graph(fn: Function) -> None:
    sources: dict[Block, list[Block]] = {block: [] for block in fn.order}
    for block in fn.order:
        if fn.taken(block) and fn.taken(block) == fn.not_taken(block):
            _fail(fn, block, "both sides of its branch are the same")
        for successor in fn.successors(block):
            if successor not in sources:
                _fail(fn, block, "a successor is not in the order of blocks")
            sources[successor].append(block)
    if fn.order[0] != fn.entry or sources[fn.entry]:
        _fail(fn, fn.entry, "the entry must come first and have no predecessor")
    for block, expected in sources.items():
        if list(fn.predecessors(block)) != expected:
            _fail(fn, block, "its predecessors, and so its phis' operands, must run from farthest to nearest")
        if block != fn.entry and not (expected and fn.position(expected[0]) < fn.position(block)):
            _fail(fn, block, "no earlier block leads to it")


def _check_types(fn: Function, value: Value) -> None:
    row = op.TABLE[fn.opcode(value)]
    operands = row.operands
    if fn.opcode(value) == op.PHI:
        operands = ["T"] * len(fn.predecessors(fn.block_of(value)))
    if fn.arg_count(value) != len(operands):
        _reject(fn, value, f"has {fn.arg_count(value)} operands, not {len(operands)}")
    args = fn.args(value)
    tied: set[int] = set()
    for wanted, given in zip([*operands, row.result], [*args, value], strict=True):
        if not given and wanted.endswith("?"):
            continue
        name = wanted.rstrip("?")
        allowed = _CLASSES.get(name.lower()) or (types.NAMES.index(name),)
        if not given or fn.type(given) not in allowed:
            _reject(fn, value, f"has {types.NAMES[fn.type(given)]} where its signature has {name}")
        if name.isupper():
            tied.add(fn.type(given))
        if fn.is_constant(given) and types.length_of(fn.type(given)) > 1:
            _reject(fn, value, "has a constant that is not a scalar")
    if len(tied) > 1:
        _reject(fn, value, f"mixes {' and '.join(types.NAMES[type] for type in sorted(tied))}")
    if not _sizes_agree(fn, value, [arg for arg in args if arg]):
        _reject(fn, value, "has operands whose size does not fit its result")


def _sizes_agree(fn: Function, value: Value, args: list[Value]) -> bool:
    """What a signature cannot say."""
    opcode, result = fn.opcode(value), fn.type(value)
    source = fn.type(args[0]) if args else types.VOID
    if opcode == op.BITCAST:
        return all(size_of(source) == size_of(result) for size_of in (types.width_of, types.length_of))
    if opcode in (op.PACK, op.LOW, op.HIGH):
        return types.width_of(result if opcode == op.PACK else source) == 64
    if opcode == op.VECTOR:
        is_packed = all(fn.args(value)[: len(args)])
        return source in (types.U32, types.F32) and result == types.vector_of(source, len(args)) and is_packed
    if opcode == op.EXTRACT:
        return result == types.element_of(source) and fn.imm(value) < types.length_of(source)
    return True


def _reaches(fn: Function, value: Value, block: Block) -> bool:
    """Whether a value is there at the end of a block."""
    if fn.opcode(value) in (op.NOTHING, op.CONSTANT, op.UNDEFINED):
        return True
    home = fn.block_of(value)
    return bool(home) and fn.position(home) >= 0 and fn.dominates(home, block)


def _check_dominance(fn: Function, value: Value, places: dict[Value, int]) -> None:
    block = fn.block_of(value)
    for index in range(fn.arg_count(value)):
        arg = fn.arg(value, index)
        if fn.opcode(value) == op.PHI:
            available = _reaches(fn, arg, fn.predecessors(block)[index])
        else:
            available = _reaches(fn, arg, block) and places.get(arg, -1) < places[value]
        if not available:
            _reject(fn, value, f"uses operand {index} where it is not defined on every path")


def _nests(kind: int, closers: list[int]) -> bool:
    """Whether a statement can stand in the open constructs, which it updates."""
    if kind in (syntax.IF, syntax.UNLESS, syntax.LOOP):
        closers.append(syntax.END_LOOP if kind == syntax.LOOP else syntax.END_IF)
    elif kind in (syntax.END_IF, syntax.END_LOOP):
        return bool(closers) and closers.pop() == kind
    elif kind == syntax.ELSE:
        return closers[-1:] == [syntax.END_IF]
    return kind not in (syntax.BREAK, syntax.REPEAT) or syntax.END_LOOP in closers


def _check_structure(fn: Function, structure: syntax.Syntax) -> None:
    statements = list(zip(structure.kinds, structure.blocks, strict=True))
    if [block for kind, block in statements if kind == syntax.BLOCK] != list(fn.order):
        _fail(fn, fn.entry, "the statements do not list the blocks in order")
    swapped = {block for kind, block in statements if kind == syntax.UNLESS}
    for block, targets in _edges_of(fn, statements).items():
        if (targets[::-1] if block in swapped else targets) != fn.successors(block):
            _fail(fn, block, "the statements lead elsewhere than its edges")
        if len(targets) == 2 and any(fn.first_phi(target) for target in targets):
            _fail(fn, block, "it branches straight to a phi")


def _edges_of(fn: Function, statements: list[tuple[i64, Block]]) -> dict[Block, list[Block]]:
    """Walks the statements as a machine would, and gives the edges that it takes."""
    edges: dict[Block, list[Block]] = {block: [] for block in fn.order}
    running: list[Block] = []  # the blocks from which control reaches this statement
    ifs: list[list[Block]] = []  # for each open `if`, the same for its other arm
    loops: list[tuple[Block, list[Block]]] = []  # header, and the blocks that break
    closers: list[int] = []  # what must end each open construct
    last = NO_BLOCK
    for kind, block in statements:
        if not _nests(kind, closers) or (kind == syntax.END_LOOP and running):
            _fail(fn, last, f"{syntax.NAMES[kind].upper()} is out of place")
        if kind == syntax.BLOCK:
            for source in running:
                edges[source].append(block)
            running, last = [block], block
        elif kind in (syntax.IF, syntax.UNLESS):
            ifs.append(list(running))
        elif kind == syntax.ELSE:
            running, ifs[-1] = ifs[-1], running
        elif kind == syntax.END_IF:
            running = running + ifs.pop()
        elif kind == syntax.LOOP:
            loops.append((block, []))
        elif kind == syntax.END_LOOP:
            running = loops.pop()[1]
        else:
            if kind == syntax.BREAK:
                loops[-1][1].extend(running)
            elif kind == syntax.REPEAT:
                for source in running:
                    edges[source].append(loops[-1][0])
            running = []
    if ifs or loops or running:
        _fail(fn, last, "a construct is left open")
    return edges
