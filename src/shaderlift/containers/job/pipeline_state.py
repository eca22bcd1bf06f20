"""The `RuntimeInfo` that a job's draw gives each of its stages."""

from __future__ import annotations

from dataclasses import replace
from typing import get_args

from shaderlift.containers.job.memory import MAX_EXTENT
from shaderlift.containers.job.node import Node
from shaderlift.containers.job.program import Program
from shaderlift.containers.job.state import Draw, Topology
from shaderlift.model import AlphaTest, Capture, RuntimeInfo, Tessellation
from shaderlift.model.gcn_stages import tessellation_of
from shaderlift.model.names import Comparison, Primitive, PrimitiveList

_PRIMITIVES: dict[Topology, Primitive] = {
    "points": "points",
    "lines": "lines",
    "line_strip": "lines",
    "triangles": "triangles",
    "triangle_strip": "triangles",
    "lines_adjacency": "lines_adjacency",
    "triangles_adjacency": "triangles_adjacency",
}


def give_runtime_info(
    node: Node,
    draw: Draw,
    captures: tuple[Capture, ...],
    primitive_list: PrimitiveList | None,
    programs: list[Program],
) -> None:
    own = {program.shader.stage: program.shader.runtime for program in programs}
    tessellation = None
    if draw.topology == "patches":
        tessellation = own["tess_eval"].tessellation or tessellation_of(programs[1].shader.registers)
        if tessellation is None or node.optional("tessellation"):
            points = tessellation is not None and tessellation.points
            tessellation = replace(_read_tessellation(node.get("tessellation")), points=points)
        primitive = tessellation.primitive
    else:
        primitive = _PRIMITIVES[draw.topology]

    common = RuntimeInfo(
        input_primitive=primitive,
        tessellation=tessellation,
        attribute_types={attribute.location: attribute.format.number_type for attribute in draw.attributes},
        target_types={index: target.format.number_type for index, target in enumerate(draw.targets)},
        y_negated=node.get("y_negated", False).boolean(),
        scaling=draw.scale != 1,
    )
    last = replace(
        common,
        convert_depth_range=node.get("convert_depth_range", False).boolean(),
        point_size=size.number_between(0, MAX_EXTENT) if (size := node.optional("point_size")) else None,
        captures=captures,
        primitive_list=primitive_list,
        clip_planes=(1 << len(draw.clip_planes)) - 1,
        window_positions=not node.get("viewport_transform", True).boolean(),
    )
    fragment = replace(
        common,
        alpha_test=_read_alpha_test(test) if (test := node.optional("alpha_test")) else None,
        early_tests=node.get("early_tests", own.get("fragment", common).early_tests).boolean(),
        dual_source=any("src1" in factor for factor in draw.blend or ()),
    )
    before_raster = [stage for stage in own if stage != "fragment"]
    by_stage = {before_raster[-1]: last, "fragment": fragment}
    earlier = replace(common, last_before_raster=False)
    for program in programs:
        program.shader = replace(program.shader, runtime=by_stage.get(program.shader.stage, earlier))


def _read_tessellation(node: Node) -> Tessellation:
    node.keys("domain", "spacing", "clockwise")
    return Tessellation(
        node.get("domain").choice(("triangles", "quads", "isolines")),
        node.get("spacing", "equal").choice(("equal", "fractional_odd", "fractional_even")),
        node.get("clockwise", False).boolean(),
    )


def _read_alpha_test(node: Node) -> AlphaTest:
    node.keys("comparison", "reference")
    reference = node.get("reference").single()
    return AlphaTest(node.get("comparison").choice(get_args(Comparison)), reference)
