"""Block order and dominators (Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm")."""

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from shaderlift.ir.function import Function, zeros
from shaderlift.ir.handles import NO_BLOCK, Block, Value


def normalise(fn: Function) -> None:
    """Restores a Function's invariants after its edges have changed.

    Successors are the truth: an edge that only a predecessor list still names goes, with its phi operands.
    """
    adopt_order(fn, _reverse_postorder(fn) if fn.taken(fn.entry) else vec[Block]([fn.entry]))


def adopt_order(fn: Function, order: vec[Block]) -> None:
    """`normalise`, for a caller who has its own order."""
    for home in fn.blocks:
        home.position = -1
    for position in range(len(order)):
        block = order[position]
        fn.blocks[block].position = position
    fn.set_order(order)
    _sort_predecessors(fn)
    for home in fn.blocks:
        home.dominator = NO_BLOCK
    _refine_dominators(fn)
    _number_dominator_tree(fn)
    # The first round has left out the back edges, which count only in a loop with several entries.
    if not is_reducible(fn):
        while _refine_dominators(fn):
            pass
        _number_dominator_tree(fn)


def common_dominator(fn: Function, a: Block, b: Block) -> Block:
    while a != b:
        if fn.position(a) > fn.position(b):
            a = fn.dominator(a)
        else:
            b = fn.dominator(b)
    return a


def is_reducible(fn: Function) -> bool:
    for block in fn.order:
        for predecessor in fn.predecessors(block):
            if fn.position(predecessor) >= fn.position(block) and not fn.dominates(block, predecessor):
                return False
    return True


def backwards(blocks: vec[Block]) -> vec[Block]:
    """Reversing by a slice would box each one."""
    return vec[Block]([blocks[~index] for index in range(len(blocks))])


def _reverse_postorder(fn: Function) -> vec[Block]:
    seen = zeros(fn.block_count())
    postorder = vec[Block]()
    stack = vec[Block]([fn.entry])
    seen[0] = seen[fn.entry] = 1
    while len(stack):
        block = stack[-1]
        # The side visited last comes first; for most guest branches that is the next address.
        successor = fn.not_taken(block) if seen[fn.taken(block)] else fn.taken(block)
        if seen[successor]:
            stack, block = pop(stack)
            postorder = append(postorder, block)
        else:
            seen[successor] = 1
            stack = append(stack, successor)
    return backwards(postorder)


def _sort_predecessors(fn: Function) -> None:
    if _predecessors_are_sorted(fn):
        return
    old = [home.predecessors for home in fn.blocks]
    for home in fn.blocks:
        home.predecessors = vec[Block]()
    for block in fn.order:
        if fn.taken(block):
            fn.add_predecessor(fn.taken(block), block)
        if fn.not_taken(block):
            fn.add_predecessor(fn.not_taken(block), block)

    old_index = zeros(fn.block_count())
    for block in fn.order:
        phi = fn.first_phi(block)
        if phi:
            before = old[block]
            for index in range(len(before)):
                old_index[before[index]] = index
        while phi:
            fn.set_args(phi, vec[Value]([fn.arg(phi, old_index[p]) for p in fn.predecessors(block)]))
            phi = fn.next(phi)


def _predecessors_are_sorted(fn: Function) -> bool:
    for block in fn.order:
        last: i64 = -1
        for predecessor in fn.predecessors(block):
            if fn.position(predecessor) <= last:
                return False
            if fn.taken(predecessor) != block and fn.not_taken(predecessor) != block:
                return False
            last = fn.position(predecessor)
    return True


def _refine_dominators(fn: Function) -> bool:
    """Tells whether any has changed."""
    changed = False
    fn.blocks[fn.entry].dominator = fn.entry
    for block in fn.order:
        if block == fn.entry:
            continue
        predecessors = fn.predecessors(block)
        dominator = NO_BLOCK
        # Nearest first: then a long chain of early exits is climbed once, not once for each.
        for index in range(len(predecessors) - 1, -1, -1):
            predecessor = predecessors[index]
            if fn.dominator(predecessor):
                dominator = common_dominator(fn, dominator, predecessor) if dominator else predecessor
        if dominator != fn.dominator(block):
            fn.blocks[block].dominator = dominator
            changed = True
    fn.blocks[fn.entry].dominator = NO_BLOCK
    return changed


def _number_dominator_tree(fn: Function) -> None:
    sizes = zeros(fn.block_count())
    for index in range(len(fn.order) - 1, -1, -1):
        block = fn.order[index]
        sizes[block] += 1
        sizes[fn.dominator(block)] += sizes[block]
    next_free = zeros(fn.block_count())
    for block in fn.order:
        home = fn.blocks[block]
        home.tree_start = next_free[home.dominator]
        home.tree_end = next_free[home.dominator] = home.tree_start + sizes[block]
        next_free[block] = home.tree_start + 1
