"""A whole program."""

import re
from random import Random

from fuzz.maxwell import arithmetic, data, flow
from fuzz.maxwell.scope import Scope
from fuzz.tree import Body, lines_of
from fuzz.writer import Kind, Writer, nesting

_KINDS: dict[Kind, tuple[float, float]] = {
    arithmetic.plain: (6, 1),
    arithmetic.integer: (6, 0.5),
    arithmetic.logic: (2, 0.4),
    arithmetic.video: (3, 0.15),
    arithmetic.single: (5, 0.3),
    arithmetic.half: (3, 0.1),
    arithmetic.double: (3, 0.1),
    arithmetic.conversion: (3, 0.2),
    data.rotation: (1, 0.5),
    data.into_floats: (1, 0.2),
    data.from_floats: (1, 0.2),
    data.access: (3, 0.4),
    data.pointer: (6, 0.2),
    data.product: (1, 0.2),
    data.high_product: (1, 0.1),
    data.indexed_constant: (1, 0.2),
    data.atomic: (2, 0.2),
    data.tally: (1, 0.3),
    data.exchange: (2, 0.1),
    data.lockstep: (2, 0.05),
    data.vote: (3, 0.2),
    data.lane: (1, 0.1),
    data.shuffle: (3, 0.1),
    flow.leave: (4, 0.7),
    nesting(flow.synced_branch): (2, 0.6),
    nesting(flow.bare_branch): (2, 0.6),
    nesting(flow.stacked_loop): (1.5, 0.5),
    nesting(flow.bare_loop): (1.5, 0.5),
    nesting(flow.tangle): (1, 0.4),
    nesting(flow.switch): (1, 0.2),
    nesting(flow.call): (1, 0.2),
}


def generate(rng: Random, threads: int) -> Body:
    writer = Writer(rng, _KINDS, threads)
    needs_everyone = writer.kinds.keys() & data.NEED_EVERYONE
    scope = Scope(writer, pops=() if needs_everyone else ("EXIT",))
    body = scope.body()
    named = {int(number) for line in lines_of(body) for number in re.findall(r"\w R(\d+)", line)}
    return [*body, *data.results(scope), *data.float_results(named)]
