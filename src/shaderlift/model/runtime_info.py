"""Pipeline state that the guest keeps outside its shaders, and the host inside them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from shaderlift.model.checks import check_choice, check_range
from shaderlift.model.errors import ShaderError
from shaderlift.model.names import Comparison, Domain, NumberType, Primitive, PrimitiveList, Spacing
from shaderlift.model.reflection import Varying

_LAST_LOCATION = 31


@dataclass(frozen=True)
class Tessellation:
    """The tessellator's mode, as GLSL means it: the domain's origin is at the lower left."""

    domain: Domain = "triangles"
    spacing: Spacing = "equal"
    clockwise: bool = False
    points: bool = False

    def __post_init__(self) -> None:
        check_choice("the tessellator's domain", self.domain, Domain)
        check_choice("the tessellator's spacing", self.spacing, Spacing)

    @property
    def primitive(self) -> Primitive:
        """What it makes."""
        return "points" if self.points else "lines" if self.domain == "isolines" else "triangles"


@dataclass(frozen=True)
class AlphaTest:
    """Keeps a fragment when the alpha of colour 0 compares so with the reference."""

    comparison: Comparison
    reference: float

    def __post_init__(self) -> None:
        check_choice("the alpha test's comparison", self.comparison, Comparison)


@dataclass(frozen=True)
class Capture:
    """Transform feedback of one 32-bit output. Offset and stride are in bytes."""

    location: int | Literal["position"]
    component: int
    buffer: int
    offset: int
    stride: int
    stream: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        exists = self.location == "position" or self.location in range(_LAST_LOCATION + 1)
        if not exists or self.component not in range(4):
            raise ShaderError(f"there is no component {self.component} of {self.location!r} to capture")
        check_range("a capture's buffer", self.buffer, 0, 3)
        check_range("a capture's stride", self.stride, 4, 1 << 16, 4)
        check_range("a capture's offset", self.offset, 0, self.stride - 4, 4)
        check_range("a capture's stream", self.stream, 0, 3)


@dataclass(frozen=True, kw_only=True)
class RuntimeInfo:
    """State of the pipeline that a shader runs in. What a stage needs and finds None is an assumption."""

    input_primitive: Primitive | None = None
    """What a geometry shader receives."""
    primitive_list: PrimitiveList | None = None
    """What the guest draws. The host draws triangles or lines with adjacency, through a generated stage."""
    tessellation: Tessellation | None = None
    attribute_types: Mapping[int, NumberType] = field(default_factory=dict)
    """Vertex attributes by location; float where not given."""
    target_types: Mapping[int, NumberType] = field(default_factory=dict)
    """Colour targets by number; float where not given."""
    previous_outputs: tuple[Varying, ...] | None = None
    """`Reflection.outputs` of the stage before. What it does not write reads as (0, 0, 0, 1)."""
    previous_clip_distances: int | None = None
    """`Reflection.clip_distances` of the stage before, which a passthrough geometry shader hands on."""
    fragment_inputs: tuple[Varying, ...] = ()
    """`Reflection.inputs` of a fragment shader that `needs_geometry`, for the stages before it."""
    last_before_raster: bool = True
    """False when tessellation or a geometry shader follows. Only the last stage applies the next six."""
    convert_depth_range: bool = False
    """The guest's clip-space z runs from -w to w, and the host's from 0 to w."""
    point_size: float | None = None
    """Written in place of the shader's own."""
    captures: tuple[Capture, ...] = ()
    clip_distances: int = 0xFF
    """A bit for each clip distance that is switched on."""
    clip_planes: int = 0
    """A bit for each clip distance that comes from a plane in the parameters, unless the shader writes it."""
    window_positions: bool = False
    """The guest's viewport transform is off, so x and y count pixels. The host's must cover the target."""
    alpha_test: AlphaTest | None = None
    early_tests: bool = False
    dual_source: bool = False
    """Colour 1 is the second source of target 0's blending."""
    scaling: bool = False
    """Targets and 2D textures may have another resolution than the guest's. Parameters give the factors."""
    y_negated: bool = False
    """The guest's window origin is flipped, so that it reads -1.0 as the direction of y."""

    def __post_init__(self) -> None:
        if self.input_primitive is not None:
            check_choice("input_primitive", self.input_primitive, Primitive)
        if self.primitive_list is not None:
            check_choice("primitive_list", self.primitive_list, PrimitiveList)
        for number_type in (*self.attribute_types.values(), *self.target_types.values()):
            check_choice("an attribute's or target's type", number_type, NumberType)
        for varying in (*(self.previous_outputs or ()), *self.fragment_inputs):
            check_range("a varying's location", varying.location, 0, _LAST_LOCATION)
            check_range("a varying's mask of components", varying.components, 0, 15)
            check_range("a varying's length", varying.length, 1, 4)
            check_range("a varying's source", varying.source, 0, _LAST_LOCATION)
        check_range("clip_distances", self.clip_distances, 0, 0xFF)
        check_range("clip_planes", self.clip_planes, 0, 0xFF)
        check_range("previous_clip_distances", self.previous_clip_distances or 0, 0, 0xFF)
