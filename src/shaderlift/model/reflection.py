"""All that a caller must know to run translated code. docs/embedding.md is the reference."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from shaderlift.model.environment import Read
from shaderlift.model.errors import ShaderError
from shaderlift.model.names import Arch, Carried, Interpolation, NumberType, Stage, Target, TextureType

VERSION = 1


@dataclass(frozen=True)
class Source:
    """Where the guest keeps a word at launch: a byte offset in a constant bank, or an address in bank -1."""

    bank: int
    offset: int
    path: tuple[int, ...] = ()
    """Leads on from there: each step is added to the 48-bit pointer at the place reached so far."""

    def __str__(self) -> str:
        start = f"[{self.offset:#x}]" if self.bank < 0 else f"c[{self.bank:#x}][{self.offset:#x}]"
        return start + "".join(f"[{step:#x}]" for step in self.path)


@dataclass(frozen=True, kw_only=True)
class ConstantBuffer:
    """A uniform buffer that holds a constant bank, padded with zeros to at least `size` bytes."""

    binding: int
    bank: int
    size: int
    data: bytes | None = None
    """The contents, if the shader's container fixes them."""
    address: Source | None = None
    """If given, the buffer holds the guest memory at the 48-bit pointer there, and `bank` is only a label."""
    descriptor: bool = False
    """`address` is a GCN buffer descriptor, and zeros follow its range."""


@dataclass(frozen=True, kw_only=True)
class StorageBuffer:
    """A storage buffer that holds the guest memory at which a 64-bit address points.

    With `size`, bind exactly that range. Without, bind the whole allocation around the address, from a
    guest address that is a multiple of 16. The parameters "buffer_start" and "buffer_offset" say where.
    If there is such a parameter, a range too may be bound from any multiple of 16 below its address.
    """

    binding: int
    address: Source
    size: Source | None
    written: bool
    descriptor: bool = False
    """`address` is a GCN buffer descriptor. Bind from a multiple of 16 less than 1 GiB below its range.
    End the binding where the range ends, rounded up to 4 bytes, but after at most 2 GiB of the range.
    If the range is empty, bind any buffer of your own, and give its size as the "buffer_offset"."""


@dataclass(frozen=True, kw_only=True)
class Texture:
    """`count` combined image samplers (or texel buffers), whose handles lie `stride` bytes apart."""

    binding: int
    type: TextureType
    number_type: NumberType
    shadow: bool
    multisample: bool
    handle: Source
    """For GCN, an image descriptor, which gives the view its first level, first layer and swizzle."""
    sampler: Source | None = None
    """For Maxwell, a second word, to be ORed into the handle. For GCN, a sampler descriptor."""
    handle_mask: int = 0xFFFF_FFFF
    sampler_shift: int = 0
    sampler_mask: int = 0xFFFF_FFFF
    """Maxwell's two words make `handle & handle_mask | sampler << sampler_shift & sampler_mask`."""
    sampler_words: tuple[int, ...] | None = None
    """A GCN sampler descriptor that the code builds."""
    count: int = 1
    stride: int = 4


@dataclass(frozen=True, kw_only=True)
class Image:
    """`count` storage images (or storage texel buffers), whose handles lie `stride` bytes apart."""

    binding: int
    type: TextureType
    number_type: NumberType
    format: str | None
    """The format that the view must have; None for the image's own."""
    read: bool
    written: bool
    handle: Source
    """For GCN, an image descriptor, which gives the view its level and first layer, but no swizzle."""
    count: int = 1
    stride: int = 4


@dataclass(frozen=True)
class Parameter:
    """One 32-bit word of the parameter block.

    - "buffer_start": the low word of the guest address at which `storage_buffers[index]` is bound.
    - "buffer_offset": how many bytes into that binding its `address` points.
    - "group_count": the dispatch's number of groups along x (0) or y (1).

    The others are floats:

    - "target_scale": how many of the target's pixels lie along one of the guest's.
    - "texture_scale", "image_scale": the same for a texture or an image. `index` counts all the elements
      of `textures` or `images`, in order.
    - "target_size": the width (0) or height (1) of the host's viewport, in the guest's pixels.
    - "clip_plane": component `index % 4` of plane `index // 4`, in the guest's clip space.
    """

    kind: Literal[
        "buffer_start",
        "buffer_offset",
        "group_count",
        "target_scale",
        "texture_scale",
        "image_scale",
        "target_size",
        "clip_plane",
    ]
    index: int = 0


@dataclass(frozen=True, kw_only=True)
class Varying:
    """A user-defined input or output: an attribute, a varying or a colour target."""

    location: int
    components: int
    """A bit for each component that is read or written."""
    number_type: NumberType = "float"
    interpolation: Interpolation = "smooth"
    patch: bool = False
    length: int = 4
    """Of the declared vector. It is shorter only in an interface that would not otherwise fit the host."""
    index: int = 0
    """1 for the second source of a target's blending."""
    carries: Carried | None = None
    """What a location that is not the guest's takes to or from the generated geometry stage."""
    source: int = 0
    """The first clip distance that it carries, or the location whose value at one vertex it does."""


@dataclass(frozen=True, kw_only=True)
class Approximation:
    """A refusal, and what the code does instead. docs/approximate.md lists the stand-ins."""

    address: int | None
    """None if the refusal is of the pipeline's state, or of the shader as a whole."""
    instruction: str | None
    reason: str
    stand_in: str


@dataclass(frozen=True, kw_only=True)
class Reflection:
    """The resources, interface and host features that translated code needs, and what it assumes."""

    arch: Arch
    stage: Stage
    target: Target
    constant_buffers: tuple[ConstantBuffer, ...] = ()
    storage_buffers: tuple[StorageBuffer, ...] = ()
    textures: tuple[Texture, ...] = ()
    images: tuple[Image, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    parameter_binding: int | None = None
    """A uniform buffer with the parameters as consecutive words, padded to a multiple of 16 bytes."""
    address_table_binding: int | None = None
    """A storage buffer that maps guest addresses to device addresses, for pointers that were not traced.

    It is made of 16-byte rows. The first holds the number of ranges in its first word. Each range then
    has one, in ascending order: the guest address of its start, and the device address of its start.
    """
    gds_binding: int | None = None
    """A storage buffer of 64 KiB that holds GCN's global data share, for all shaders and launches alike."""
    inputs: tuple[Varying, ...] = ()
    outputs: tuple[Varying, ...] = ()
    capture_outputs: tuple[tuple[int, int], ...] = ()
    """For each of `RuntimeInfo.captures`, the location and component of the output that carries it.

    Only GLASM's caller needs them. There the words of one location are adjacent in one buffer.
    """
    builtin_inputs: tuple[str, ...] = ()
    builtin_outputs: tuple[str, ...] = ()
    clip_distances: int = 0
    """A bit for each clip distance that is written."""
    needs_geometry: bool = False
    """The pipeline must have a generated geometry stage; see `Shader.generated`."""
    output_primitive: Literal["points", "line_strip", "triangle_strip"] | None = None
    output_vertices: int | None = None
    """Of a geometry or tessellation control shader."""
    group_size: tuple[int, int, int] | None = None
    """Of the host's compute shader; None when specialisation constants 0, 1 and 2 give it.

    It differs from the guest's when lanes work together. The number of groups is always the guest's.
    """
    subgroup_size: int | None = None
    """The size that the code relies on, if any. With the feature "subgroup_sizes", require it."""
    shared_bytes: int | None = 0
    """None when specialisation constant 3 gives it, in 32-bit words."""
    static_shared_bytes: int = 0
    """Where `shared_bytes` is None: the part that the code declares, to which a launch adds its own."""
    spill_binding: int | None = None
    """A storage buffer that stands in for shared memory. It needs `spilled_bytes` for each group."""
    spilled_bytes: int = 0
    features: tuple[str, ...] = ()
    """The fields of `Profile` that the code relies on."""
    assumptions: tuple[str, ...] = ()
    approximations: tuple[Approximation, ...] = ()
    """Empty unless `approximate` was asked for, and needed."""
    reads: tuple[Read, ...] = ()
    """Every question that was put to the Environment."""

    def to_json(self) -> str:
        """The stored form. Bytes are written in hexadecimal."""
        import json

        document: dict[str, Any] = {"version": VERSION, **vars(self)}
        return json.dumps(document, indent=1, default=_as_json) + "\n"

    @staticmethod
    def from_json(text: str | bytes) -> Reflection:
        """Reads what `to_json` wrote, in this release or an earlier one."""
        import json

        from shaderlift.model.packing import reader_of

        try:
            document = json.loads(text, object_hook=_with_bytes)
            if (version := document.pop("version", None)) != VERSION:
                raise ShaderError(f"this is version {version} of a reflection; only {VERSION} can be read")
            reflection: Reflection = reader_of(Reflection)(_with_tuples(document))
        except (AttributeError, RecursionError, TypeError, ValueError) as error:
            raise ShaderError(f"this is not a stored reflection: {error}") from None
        return reflection


def _as_json(value: object) -> object:
    return value.hex() if isinstance(value, bytes) else vars(value)


def _with_bytes(fields: dict[str, Any]) -> dict[str, Any]:
    """Only a constant buffer's `data` and a read's `answer` can be bytes, and neither is ever text."""
    for name in ("data", "answer"):
        if isinstance(fields.get(name), str):
            fields[name] = bytes.fromhex(fields[name])
    return fields


def _with_tuples(value: Any) -> object:
    if isinstance(value, dict):
        return {name: _with_tuples(item) for name, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
