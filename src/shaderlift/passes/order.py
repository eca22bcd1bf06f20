"""The passes, as they run. `compile` takes another such list as its `passes`."""

from collections.abc import Callable
from typing import Final

from shaderlift.ir.program import Program
from shaderlift.passes.cleanup.check_jumps import check_jumps
from shaderlift.passes.cleanup.dead_code import remove_dead_code
from shaderlift.passes.cleanup.fold_perspective import fold_perspective
from shaderlift.passes.cleanup.resolve_weights import resolve_weights
from shaderlift.passes.cleanup.simplify import simplify
from shaderlift.passes.descriptors.scratch import find_scratch
from shaderlift.passes.descriptors.tables import bind_tables
from shaderlift.passes.descriptors.track import track_descriptors
from shaderlift.passes.finish.collect_usage import collect_usage
from shaderlift.passes.finish.order_patch_accesses import order_patch_accesses
from shaderlift.passes.floats.lower import lower_floats
from shaderlift.passes.host.drop_fences import drop_fences
from shaderlift.passes.host.fit_wave import fit_wave
from shaderlift.passes.host.form_waves import form_waves
from shaderlift.passes.host.lower_accesses import lower_accesses
from shaderlift.passes.host.lower_atomics import lower_atomics
from shaderlift.passes.host.lower_demote import lower_demote
from shaderlift.passes.host.lower_int64 import lower_int64
from shaderlift.passes.host.lower_lanes import lower_lanes
from shaderlift.passes.host.lower_texel_offsets import lower_texel_offsets
from shaderlift.passes.host.shuffle_quads import shuffle_quads
from shaderlift.passes.host.split_offsets import split_offsets
from shaderlift.passes.masks.lower import lower_masks
from shaderlift.passes.optional import (
    fit_barriers,
    fit_shared,
    fit_targets,
    prepare_vertices,
    soften_doubles,
    suit_console,
)
from shaderlift.passes.resources.lower_pointers import lower_pointers
from shaderlift.passes.resources.recover_stages import recover_stages
from shaderlift.passes.resources.trace_handles import trace_handles
from shaderlift.passes.resources.trace_pointers import trace_pointers
from shaderlift.passes.spills.eliminate_readlanes import eliminate_readlanes
from shaderlift.passes.spills.promote_scratch import promote_scratch
from shaderlift.passes.state.alpha_test import alpha_test
from shaderlift.passes.state.expand_passthrough import expand_passthrough
from shaderlift.passes.state.finish_vertices import finish_vertices
from shaderlift.passes.state.lower_interface import lower_interface
from shaderlift.passes.state.settle_coverage import settle_coverage
from shaderlift.passes.structure.structure import structure
from shaderlift.passes.workarounds.conversions import separate_conversions
from shaderlift.passes.workarounds.double_rounding import round_by_floor
from shaderlift.passes.workarounds.loop_flags import widen_loop_flags
from shaderlift.passes.workarounds.nesting import flatten_nesting
from shaderlift.passes.workarounds.output_reads import pin_output_reads
from shaderlift.passes.workarounds.point_size import carry_point_size

Pass = Callable[[Program], None]

# No pass before this one may depend on the target or on the host's features: stored IR is cut here.
FIRST_LOWERING: Final[Pass] = track_descriptors

PASSES: Final[tuple[Pass, ...]] = (
    resolve_weights,
    simplify,
    # Spills. The stack pointer may be one, and the register that holds them may go to the stack.
    eliminate_readlanes,
    find_scratch,
    promote_scratch,
    eliminate_readlanes,
    check_jumps,
    lower_masks,
    fold_perspective,
    # Dead code must not claim resources, or be refused.
    remove_dead_code,
    # Resources.
    recover_stages,
    track_descriptors,
    trace_pointers,
    trace_handles,
    lower_pointers,
    bind_tables,
    # The pipeline's state.
    settle_coverage,
    carry_point_size,
    lower_interface,
    expand_passthrough,
    prepare_vertices,
    finish_vertices,
    fit_targets,
    alpha_test,
    # What the host lacks.
    lower_texel_offsets,
    lower_lanes,
    fit_barriers,
    form_waves,
    lower_accesses,
    lower_atomics,
    drop_fences,
    lower_demote,
    shuffle_quads,
    fit_wave,
    fit_shared,
    split_offsets,
    soften_doubles,
    lower_floats,
    lower_int64,
    # Drivers' bugs.
    round_by_floor,
    separate_conversions,
    pin_output_reads,
    # Ready to emit.
    simplify,
    suit_console,
    remove_dead_code,
    structure,
    flatten_nesting,
    widen_loop_flags,
    order_patch_accesses,
    collect_usage,
)
