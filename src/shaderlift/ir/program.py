"""A shader on its way through the compiler: its code, what it declares, and what it is compiled for."""

from typing import Final, NamedTuple, final

from mypy_extensions import i64

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.function import Function
from shaderlift.ir.guest import Guest
from shaderlift.ir.handles import Value
from shaderlift.ir.syntax import Syntax
from shaderlift.ir.usage import Usage
from shaderlift.model import Profile, RuntimeInfo, Shader, ShaderError, Source, Tessellation
from shaderlift.model.names import Arch, Carried, Dialect, Interpolation, NumberType, Primitive, Stage, Target

# Resources that the translation adds have numbers that no guest's can.
PARAMETER_BANK: Final = 31
FIRST_TABLE: Final = 32  # banks from here on are `Program.tables`, until `bind_tables`
ADDRESS_TABLE: Final = -1
GDS: Final = -2  # GCN's global data share
SPILLED: Final = -3  # shared memory that the host has no room for
BANK_BYTES: Final = 0x10000
MAX_PATCH_VERTICES: Final = 32
PATCH_LOCATIONS: Final = 30  # that every host has for per-patch and per-vertex variables together
_SUBGROUP_SIZES: Final = (1, 2, 4, 8, 16, 32, 64, 128)
_ROOMY_LOCATIONS: Final = 28  # whole vectors that leave room for the built-ins in 128 components

VERTICES_OF: Final = {"points": 1, "lines": 2, "lines_adjacency": 4, "triangles": 3, "triangles_adjacency": 6}
# What a geometry shader makes of an input that it copies, and the vertices that are not merely adjacent.
COPIED_PRIMITIVES: Final[dict[str, tuple[str, tuple[int, ...]]]] = {
    "points": ("points", (0,)),
    "lines": ("line_strip", (0, 1)),
    "lines_adjacency": ("line_strip", (1, 2)),
    "triangles": ("triangle_strip", (0, 1, 2)),
    "triangles_adjacency": ("triangle_strip", (0, 2, 4)),
}


class Buffer(NamedTuple):
    """Guest memory, by the place of its address in the banks; or the ADDRESS_TABLE, GDS or SPILLED."""

    bank: int
    offset: int
    has_descriptor: bool


class Texture(NamedTuple):
    """A texture or storage image, or an array of them, by the place of the first handle."""

    bank: int
    offset: int
    shape: int
    number_type: NumberType = "float"
    shadow: bool = False
    multisample: bool = False
    format: str | None = None
    sampler_bank: int = -1
    sampler_offset: int = 0
    length: int = 1
    stride: int = 4
    sampler_words: tuple[int, ...] | None = None
    handle_mask: int = 0xFFFF_FFFF
    sampler_shift: int = 0
    sampler_mask: int = 0xFFFF_FFFF


@final
class Program:
    def __init__(self, shader: Shader, target: Target, profile: Profile, runtime: RuntimeInfo) -> None:
        self.shader: Final = shader
        self.target: Target = target
        self.dialect: Dialect = "vulkan"
        self.loop_limit: int | None = None
        self.debug_info = False
        self.profile = profile
        self.runtime = runtime
        self.guest: Final = Guest(shader)
        self.stage: Final[Stage] = shader.stage
        self.fn: Final = Function(64 + len(shader.code) // (1 if shader.arch == "gcn" else 4))
        self.usage = Usage()
        self.copy: Program | None = None  # a GCN geometry shader's copy shader, until `recover_stages`

        # Declarations; the text form stores those that `text_declarations` names.
        self.history: list[str] = []  # only of text; see `stored_ir`
        self.wave_size = 32
        self.subgroup_size: int | None = None  # of the host, once the code relies on it
        self.group_size: tuple[int, int, int] | None = shader.group_size
        self.shared_bytes: int | None = shader.shared_bytes
        self.spilled_bytes = 0  # of each group's, in the buffer SPILLED
        self.local_bytes: int = shader.local_bytes
        self.input_primitive: Primitive = "triangles"
        self.infers_primitive = False  # that is only a stand-in until `infer_primitive`
        self.output_primitive: str | None = None
        self.output_vertices: int | None = None
        self.invocations = 1
        self.passthrough: list[int] | None = None  # the variables that a geometry shader hands on
        self.interpolation: dict[int, Interpolation] = {}  # by location; smooth if absent
        self.captures: list[int] = []  # the output slot that carries each of `runtime.captures`
        self.needs_geometry = False  # a generated stage must follow
        self.carriers: dict[int, tuple[Carried, int]] = {}  # by location; see `Varying.carries`
        self.buffers: list[Buffer] = []
        self.tables: list[Buffer] = []  # memory that is read like a constant bank
        self.bound_tables: list[int] = []  # the tables that banks 1 and up hold
        self.textures: list[Texture] = []
        self.images: list[Texture] = []
        self.parameters: list[tuple[str, int]] = []
        self.assumptions: list[str] = list(shader.assumptions)

    @staticmethod
    def empty(arch: Arch, stage: Stage) -> "Program":
        """One that has no guest code behind it."""
        return Program(Shader(arch=arch, stage=stage), "ir", Profile(), RuntimeInfo())

    def for_vulkan(self) -> bool:
        """Or else for OpenGL."""
        return self.target != "glasm" and (self.target != "glsl" or self.dialect == "vulkan")

    def host_checks_bounds(self) -> bool:
        """Of the buffers that GCN's descriptors name."""
        return self.shader.arch == "gcn" and self.profile.robust_buffers and self.for_vulkan()

    def feeds_rasteriser(self) -> bool:
        return self.stage in ("vertex", "tess_eval", "geometry") and self.runtime.last_before_raster

    def has_second_source(self) -> bool:
        """Whether colour 1 is a blend factor for target 0."""
        return self.stage == "fragment" and self.runtime.dual_source

    def is_opengl_glsl(self) -> bool:
        return self.target == "glsl" and self.dialect == "opengl"

    def for_console(self) -> bool:
        """The result is source code for the guest's own compiler."""
        return self.target == "glsl" and self.shader.abi.bindings is not None

    def assume(self, assumption: str) -> None:
        if assumption not in self.assumptions:
            self.assumptions.append(assumption)

    def can_choose_subgroup_size(self) -> bool:
        return self.stage == "compute" and bool(self.profile.subgroup_sizes) and self.for_vulkan()

    def host_lanes(self) -> int:
        """The size of the host's subgroup. Given a choice, the narrowest that holds a wave, or the widest."""
        profile = self.profile
        if self.stage not in profile.subgroup_stages:
            return 1
        if self.can_choose_subgroup_size():
            wide_enough = [size for size in profile.subgroup_sizes if size >= self.wave_size]
            return min(wide_enough) if wide_enough else max(profile.subgroup_sizes)
        return profile.subgroup_size or self.wave_size

    def rely_on_subgroups(self) -> None:
        lanes = self.host_lanes()
        if lanes not in _SUBGROUP_SIZES:
            raise ShaderError(f"a subgroup's size is a power of two up to 128, not {lanes}")
        if lanes > 1:
            self.subgroup_size = lanes

    def asks_for_reconvergence(self) -> bool:
        return self.subgroup_size is not None and self.profile.maximal_reconvergence and self.for_vulkan()

    def assume_partly_filled(self) -> None:
        filled = f"only {self.host_lanes()} of a wave's {self.wave_size} lanes are filled"
        self.assume(f"the result is the same when {filled}")

    def parameter_offset(self, kind: str, index: int) -> i64:
        """Where in PARAMETER_BANK the caller is to put a word."""
        for word, (its_kind, its_index) in enumerate(self.parameters):
            if its_index == index and its_kind == kind:
                return 4 * word
        self.parameters.append((kind, index))
        return 4 * (len(self.parameters) - 1)

    def buffer_index(self, buffer: Buffer) -> i64:
        for index, known in enumerate(self.buffers):
            if known.offset == buffer.offset and known == buffer:
                return index
        self.buffers.append(buffer)
        return len(self.buffers) - 1

    def table_at(self, bank: i64, offset: i64, has_descriptor: bool) -> i64:
        """The bank that stands for the memory behind a pointer or a descriptor."""
        for index, table in enumerate(self.tables):
            if table.offset == offset and table.bank == bank and table.has_descriptor == has_descriptor:
                return FIRST_TABLE + index
        self.tables.append(Buffer(bank, offset, has_descriptor))
        return FIRST_TABLE + len(self.tables) - 1

    def bank_holding(self, source: Source) -> tuple[i64, i64]:
        """And the offset in it."""
        bank, offset = source.bank, source.offset
        for step in source.path:
            bank, offset = self.table_at(bank, offset, False), step
        return bank, offset

    def source(self, bank: int, offset: int) -> Source:
        """The inverse of `bank_holding`."""
        path: tuple[int, ...] = ()
        while bank >= FIRST_TABLE:
            path = (offset, *path)
            bank, offset, _ = self.tables[bank - FIRST_TABLE]
        return Source(bank, offset, path)

    def statements(self) -> Syntax:
        if self.fn.syntax is None:
            raise ShaderError("the passes have not structured the function")
        return self.fn.syntax

    def static_shared_words(self) -> i64:
        """The length of shared memory until the caller specialises it."""
        return max((self.shader.static_shared_bytes + 3) // 4, 1)

    def initialises_locals(self) -> bool:
        only_loads_index = self.usage.indexes_locals == op.READS
        return only_loads_index and self.profile.local_stores_vanish and self.for_vulkan()

    def tessellation(self) -> Tessellation:
        if self.runtime.tessellation is None:
            self.assume("the tessellator makes anticlockwise triangles, equally spaced")
        return self.runtime.tessellation or Tessellation()

    def number_type(self, variable: i64, output: bool) -> NumberType:
        """The type that the pipeline gives a user-defined variable."""
        if self.stage == "vertex" and not output:
            return self.runtime.attribute_types.get(variable, "float")
        if self.stage == "fragment" and output:
            return self.runtime.target_types.get(variable, "float")
        return "float"

    def length_of(self, variable: i64, output: bool) -> i64:
        """How many components the host is told that a variable has."""
        usage = self.usage
        if variable == variables.CLIP_DISTANCE:
            return int((usage.outputs if output else usage.inputs)[variable]).bit_length()
        if variables.is_builtin(variable) or self.stage == ("fragment" if output else "vertex"):
            return variables.LENGTHS[variable]
        if not output and self.runtime.previous_outputs is not None:
            for varying in self.runtime.previous_outputs:
                if variable == (variables.PATCH if varying.patch else variables.GENERIC) + varying.location:
                    return varying.length
        if (usage.output_locations if output else usage.input_locations) <= _ROOMY_LOCATIONS:
            return 4
        return int((usage.outputs if output else usage.inputs)[variable]).bit_length()

    def components_handed_on(self, variable: i64) -> i64:
        """By a passthrough shader: those that the stage before writes."""
        if variable == variables.CLIP_DISTANCE:
            return (self.runtime.previous_clip_distances or 0) & self.runtime.clip_distances
        for varying in self.runtime.previous_outputs or ():
            if variable == variables.GENERIC + varying.location:
                return varying.components
        return (1 << variables.LENGTHS[variable]) - 1

    def location_of(self, variable: i64) -> i64:
        """The host has one range of locations, so per-patch variables count down from its end."""
        return variable if variable < variables.PATCH else PATCH_LOCATIONS - 1 - (variable - variables.PATCH)

    def vertices_with(self, variable: i64, output: bool) -> i64:
        """How many copies of a variable the shader can reach, or 0 if it has only its own."""
        if self.stage in ("vertex", "fragment") or not variables.is_per_vertex(variable):
            return 0
        if output:
            return (self.output_vertices or 1) if self.stage == "tess_control" else 0
        return VERTICES_OF[self.input_primitive] if self.stage == "geometry" else MAX_PATCH_VERTICES

    def error(self, value: Value, message: str) -> ShaderError:
        """A refusal that names the guest instruction behind a value."""
        address = self.fn.address(value)
        return ShaderError(message, address=None if address < 0 else address)
