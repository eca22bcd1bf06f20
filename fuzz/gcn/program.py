"""A whole program."""

import re
from random import Random

from fuzz.gcn import arithmetic, data, flow
from fuzz.gcn.scope import Scope
from fuzz.tree import Body, lines_of
from fuzz.writer import Kind, Writer, nesting

_KINDS: dict[Kind, tuple[float, float]] = {
    arithmetic.plain: (6, 1),
    arithmetic.plain_scalar: (3, 0.6),
    arithmetic.scalar: (4, 0.3),
    arithmetic.integer: (4, 0.3),
    arithmetic.single: (4, 0.2),
    arithmetic.double: (2, 0.08),
    arithmetic.comparison: (2, 0.3),
    data.rotation: (1, 0.3),
    data.from_floats: (1, 0.1),
    data.through_halves: (1, 0.05),
    data.mask_logic: (3, 0.5),
    data.mask_merge: (2, 0.3),
    data.scalar_mask: (1, 0.1),
    data.ballot: (2, 0.12),
    data.read_lane: (2, 0.08),
    data.swizzle: (2, 0.05),
    nesting(data.spill): (1, 0.25),
    data.loose_spill: (4, 0.3),
    data.relative_move: (1, 0.03),
    data.access: (3, 0.3),
    data.out_of_bounds: (1, 0.15),
    data.descriptor: (5, 0.15),
    data.shared: (2, 0.15),
    data.atomic: (2, 0.1),
    data.tally: (1, 0.3),
    data.lockstep: (2, 0.03),
    data.exchange: (2, 0.05),
    nesting(flow.masked_branch): (2, 0.7),
    nesting(flow.masked_choice): (1.5, 0.5),
    nesting(flow.masked_loop): (1.5, 0.5),
    nesting(flow.waterfall): (1, 0.05),
    nesting(flow.any_exec): (1, 0.3),
    flow.leave: (2, 0.4),
    nesting(flow.vote): (1, 0.2),
    nesting(flow.scalar_branch): (1.5, 0.4),
    nesting(flow.scalar_loop): (1, 0.3),
    flow.jump_ahead: (2, 0.3),
    nesting(flow.tangle): (1, 0.15),
    nesting(flow.call): (1, 0.1),
}


def generate(rng: Random, threads: int, tidy: bool) -> Body:
    writer = Writer(rng, _KINDS, threads)
    may_end = data.exchange not in writer.kinds and rng.random() < 0.3
    scope = Scope(writer, tidy=tidy, exits=((0, ""),) if may_end else ())
    body = scope.body()
    named = {int(number) for line in lines_of(body) for number in re.findall(r"\w v\[?(\d+)", line)}
    return [*body, *data.results(scope), *data.float_results(named)]
