"""Reads a job's draw."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import product
from typing import get_args

from shaderlift.containers.job.formats import ATTRIBUTE_FORMATS, FORMATS, TARGET_FORMATS
from shaderlift.containers.job.memory import MAX_EXTENT, MAX_LAYERS, read_samples, read_scale, scaled_size
from shaderlift.containers.job.node import Node
from shaderlift.containers.job.pipeline_state import give_runtime_info
from shaderlift.containers.job.program import Program
from shaderlift.containers.job.state import Attribute, Buffer, Depth, Draw, RenderTarget, Topology
from shaderlift.model import Capture
from shaderlift.model.limits import MAX_BYTES
from shaderlift.model.names import Comparison, PrimitiveList, Stage

_ORDER: tuple[Stage, ...] = ("vertex", "tess_control", "tess_eval", "geometry", "fragment")
# What the host draws, and what that stands for.
_TOPOLOGIES: dict[str, tuple[Topology, PrimitiveList | None]] = {
    **{topology: (topology, None) for topology in get_args(Topology)},
    "rectangles": ("triangles", "rectangles"),
    "quads": ("lines_adjacency", "quads"),
}
_BLEND_FACTORS = (
    "zero",
    "one",
    *map("".join, product(("", "one_minus_"), ("src", "src1", "dst"), ("_color", "_alpha"))),
)
_LAST_LOCATION = 31
_MAX_STRIDE = 2048
_MAX_CAPTURE_BUFFERS = 4


def read_draw(node: Node, programs: list[Program], buffers: Mapping[str, Buffer]) -> Draw:
    """Also gives each program its `RuntimeInfo`."""
    node.keys(
        *("topology", "patch_vertices", "tessellation", "vertices", "instances", "attributes"),
        *("size", "layers", "samples", "viewports", "targets", "depth", "captures"),
        *("alpha_test", "point_size", "convert_depth_range", "y_negated", "early_tests"),
        *("scale", "viewport_transform", "clip_planes", "blend"),
    )
    topology, primitive_list = _TOPOLOGIES[node.get("topology").choice(_TOPOLOGIES)]
    _check_stages(node, [program.shader.stage for program in programs], topology)
    vertices, instances = node.get("vertices").integer(), node.get("instances", 1).integer()
    if programs[0].shader.arch == "gcn" and node.get("attributes", []).elements():
        node.get("attributes").fail("GCN shaders fetch their vertices through buffer descriptors")
    attributes = _read_attributes(node.get("attributes", []), buffers, vertices, instances)
    width, height = (element.integer(1, MAX_EXTENT) for element in node.get("size").elements(2, 2))
    size = scaled_size(node.get("scale", 1), width, height)
    captures, capture_buffers = _read_captures(node.get("captures", []), buffers)
    draw = Draw(
        topology=topology,
        patch_vertices=node.get("patch_vertices").integer(1, 32) if topology == "patches" else 0,
        vertices=vertices,
        instances=instances,
        attributes=attributes,
        size=size,
        layers=node.get("layers", 1).integer(1, MAX_LAYERS),
        samples=read_samples(node.get("samples", 1)),
        viewports=_read_viewports(node, width, height),
        targets=tuple(map(_read_target, node.get("targets", []).elements(0, 8))),
        depth=_read_depth(depth) if (depth := node.optional("depth")) else None,
        capture_buffers=capture_buffers,
        scale=read_scale(node.get("scale", 1)),
        clip_planes=tuple(map(_read_plane, node.get("clip_planes", []).elements(0, 8))),
        blend=_read_blend(blend) if (blend := node.optional("blend")) else None,
    )
    if draw.blend and [target.format.number_type for target in draw.targets] != ["float"]:
        node.get("blend").fail("blending takes one target, which is not of integers")
    texel_bytes = max((target.format.size for target in draw.targets), default=4)
    if math.prod((*size, draw.layers, draw.samples, texel_bytes)) > MAX_BYTES:
        node.get("size").fail(f"a target would be larger than the limit of {MAX_BYTES} bytes")
    give_runtime_info(node, draw, captures, primitive_list, programs)
    return draw


def _check_stages(node: Node, stages: list[Stage], topology: Topology) -> None:
    if stages[0] != "vertex" or stages != [stage for stage in _ORDER if stage in stages]:
        node.fail(f"a draw runs a vertex shader, then any of {', '.join(_ORDER[1:])}, in that order")
    if not (topology == "patches") == ("tess_control" in stages) == ("tess_eval" in stages):
        node.fail("the topology 'patches', a tess_control shader and a tess_eval shader go together")


def _read_attributes(
    node: Node, buffers: Mapping[str, Buffer], vertices: int, instances: int
) -> tuple[Attribute, ...]:
    attributes = tuple(_read_attribute(each, buffers, vertices, instances) for each in node.elements())
    if len({attribute.location for attribute in attributes}) < len(attributes):
        node.fail("two attributes have the same location")
    return attributes


def _read_attribute(node: Node, buffers: Mapping[str, Buffer], vertices: int, instances: int) -> Attribute:
    node.keys(*Attribute._fields)
    format = FORMATS[node.get("format").choice(ATTRIBUTE_FORMATS, "format")]
    attribute = Attribute(
        location=node.get("location").integer(0, _LAST_LOCATION),
        buffer=node.get("buffer").choice(buffers, "buffer"),
        offset=node.get("offset", 0).integer(),
        stride=node.get("stride", format.size).integer(0, _MAX_STRIDE),
        format=format,
        per_instance=node.get("per_instance", False).boolean(),
    )
    count = instances if attribute.per_instance else vertices
    end = attribute.offset + (count - 1) * attribute.stride + format.size
    size = len(buffers[attribute.buffer].data)
    if count and end > size:
        node.fail(f"the draw reads up to byte {end} of {attribute.buffer!r}, which has {size}")
    return attribute


def _read_target(node: Node) -> RenderTarget:
    node.keys(*RenderTarget._fields)
    format = FORMATS[node.get("format").choice(TARGET_FORMATS, "format")]
    components = node.get("clear", [0] * 4).elements(len(format.channels), 4)
    clear: list[float]
    if format.number_type == "float":
        clear = [component.number() for component in components]
    else:
        least = -(1 << format.bits - 1) if format.number_type == "sint" else 0
        clear = [component.integer(least, least + (1 << format.bits) - 1) for component in components]
    return RenderTarget(node.get("name").result_name(), format, (*clear, 0, 0, 0)[:4])


def _read_depth(node: Node) -> Depth:
    node.keys(*Depth._fields)
    return Depth(
        node.get("name").result_name(),
        node.get("clear", 1).number_between(0, 1),
        node.get("test", "less").choice(get_args(Comparison)),
    )


def _read_viewports(draw: Node, width: int, height: int) -> tuple[tuple[float, ...], ...]:
    """`width` and `height` are the guest's, and the result is in the host's pixels."""
    scale = draw.get("scale", 1)
    if not draw.get("viewport_transform", True).boolean():
        if given := draw.optional("viewports"):
            given.fail("without the viewport transform there are none")
        return ((0, 0, *scaled_size(scale, width, height)),)
    viewports = draw.get("viewports", [[0, 0, width, height]]).elements(1, 16)
    return tuple(tuple(read_scale(scale) * number for number in _read_viewport(each)) for each in viewports)


def _read_viewport(node: Node) -> tuple[float, ...]:
    x, y, width, height = node.elements(4, 4)
    corner = (value.number_between(-MAX_EXTENT, MAX_EXTENT) for value in (x, y))
    return (*corner, width.number_between(1, MAX_EXTENT), height.number_between(1, MAX_EXTENT))


def _read_plane(node: Node) -> tuple[float, ...]:
    return tuple(element.single() for element in node.elements(4, 4))


def _read_blend(node: Node) -> tuple[str, ...]:
    return tuple(element.choice(_BLEND_FACTORS) for element in node.elements(2, 2))


def _read_captures(node: Node, buffers: Mapping[str, Buffer]) -> tuple[tuple[Capture, ...], tuple[str, ...]]:
    """The captures, and the buffers that they name, numbered in order of appearance."""
    captures = []
    first_use: dict[str, Capture] = {}
    for element in node.elements(0, 132):
        element.keys("location", "component", "buffer", "offset", "stride", "stream")
        name = element.get("buffer").choice(buffers, "buffer")
        location = element.get("location")
        stride = element.get("stride").integer(4, _MAX_STRIDE)
        capture = Capture(
            location="position" if location.value == "position" else location.integer(0, _LAST_LOCATION),
            component=element.get("component").integer(0, 3),
            buffer=first_use[name].buffer if name in first_use else len(first_use),
            offset=element.get("offset").integer(0, stride - 4),
            stride=stride,
            stream=element.get("stream", 0).integer(0, 3),
        )
        if capture.offset % 4 or stride % 4:
            element.fail("the offset and the stride are multiples of 4")
        first = first_use.setdefault(name, capture)
        if (first.stride, first.stream) != (stride, capture.stream):
            element.fail(f"all captures into {name!r} have the same stride and stream")
        captures.append(capture)
    if len(first_use) > _MAX_CAPTURE_BUFFERS:
        node.fail(f"at most {_MAX_CAPTURE_BUFFERS} buffers can capture")
    return tuple(captures), tuple(first_use)
