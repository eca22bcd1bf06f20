"""The words of GLASM, as tables."""

from typing import NamedTuple

HEADERS = {
    "!!NVvp5.0": "vertex",
    "!!NVtcp5.0": "tess_control",
    "!!NVtep5.0": "tess_eval",
    "!!NVgp5.0": "geometry",
    "!!NVfp5.0": "fragment",
    "!!NVcp5.0": "compute",
}
ALL = frozenset(HEADERS.values())
_VERTEX, _CONTROL, _EVAL, _GEOMETRY, _FRAGMENT, _COMPUTE = (frozenset([stage]) for stage in HEADERS.values())
_PATCHES = _CONTROL | _EVAL
_PRIMITIVES = _PATCHES | _GEOMETRY
_VERTICES = _VERTEX | _PRIMITIVES

FP64, STORAGE, MEM_EXTENDED = (
    "NV_gpu_program_fp64",
    "NV_shader_storage_buffer",
    "NV_gpu_program5_mem_extended",
)
GROUP, SHUFFLE, SPARSE = "NV_shader_thread_group", "NV_shader_thread_shuffle", "EXT_sparse_texture2"
VIEWPORTS, PASSTHROUGH = "NV_viewport_array2", "NV_geometry_shader_passthrough"
FORMATTED, DERIVATIVES = "EXT_shader_image_load_formatted", "ARB_derivative_control"
ATOMIC_INT64, ATOMIC_F32, ATOMIC_F16 = (
    f"NV_shader_atomic_{kind}" for kind in ("int64", "float", "fp16_vector")
)
DRAW_BUFFERS, EARLY_TESTS = "ARB_draw_buffers", "NV_early_fragment_tests"
ATOMIC_F64, VIEWPORT = "NV_shader_atomic_float64", "ARB_viewport_array"
DUAL_SOURCE = "ARB_blend_func_extended"
# These, and all that needs them, are in no specification. They are known from the driver's own compiler.
INTERNAL, MULTISAMPLE, ROUTING = "NV_internal", "NV_texture_multisample", "ARB_fragment_layer_viewport"
SAMPLE_COUNT, IMAGE_SIZE = "ARB_shader_texture_image_samples", "ARB_shader_image_size"

# The stages that may name each option.
OPTIONS = {
    **dict.fromkeys((FP64, STORAGE, MEM_EXTENDED, GROUP, SHUFFLE, SPARSE, FORMATTED, INTERNAL), ALL),
    **dict.fromkeys(
        (ATOMIC_INT64, ATOMIC_F32, ATOMIC_F16, ATOMIC_F64, MULTISAMPLE, SAMPLE_COUNT, IMAGE_SIZE), ALL
    ),
    **dict.fromkeys((DRAW_BUFFERS, DUAL_SOURCE, EARLY_TESTS, DERIVATIVES, ROUTING), _FRAGMENT),
    VIEWPORTS: _VERTICES,
    VIEWPORT: _GEOMETRY,
    PASSTHROUGH: _GEOMETRY,
}


class Declarer(NamedTuple):
    stages: frozenset[str]
    values: tuple[str, ...] | range = ()
    counts: tuple[int, ...] = (1,)
    required: bool = False


_INPUT_PRIMITIVES = ("POINTS", "LINES", "LINES_ADJACENCY", "TRIANGLES", "TRIANGLES_ADJACENCY", "PATCHES")
VERTEX_COUNTS = dict(zip(_INPUT_PRIMITIVES, (1, 2, 4, 3, 6, 32), strict=True))
DECLARATIONS = {
    "GROUP_SIZE": Declarer(_COMPUTE, range(1, 1025), (1, 2, 3), required=True),
    "SHARED_MEMORY": Declarer(_COMPUTE, range(48 * 1024 + 1)),
    "VERTICES_OUT": Declarer(_CONTROL | _GEOMETRY, range(1, 1025), required=True),
    "PRIMITIVE_IN": Declarer(_GEOMETRY, _INPUT_PRIMITIVES, required=True),
    "PRIMITIVE_OUT": Declarer(_GEOMETRY, ("POINTS", "LINE_STRIP", "TRIANGLE_STRIP"), required=True),
    "INVOCATIONS": Declarer(_GEOMETRY, range(1, 33)),
    "PASSTHROUGH": Declarer(_GEOMETRY),
    "TESS_MODE": Declarer(_EVAL, ("TRIANGLES", "QUADS", "ISOLINES"), required=True),
    "TESS_SPACING": Declarer(_EVAL, ("EQUAL", "FRACTIONAL_ODD", "FRACTIONAL_EVEN")),
    "TESS_VERTEX_ORDER": Declarer(_EVAL, ("CW", "CCW")),
    "TESS_POINT_MODE": Declarer(_EVAL, counts=(0,)),
}

VARIABLE_KINDS = ("TEMP", "ATTRIB", "OUTPUT", "PARAM", "CBUFFER", "STORAGE", "SHARED", "TEXTURE", "IMAGE")
VARIABLE_TYPES = {"FLOAT": "F", "INT": "S", "UINT": "U"}
INTERPOLATIONS = ("FLAT", "CENTROID", "NOPERSPECTIVE", "SAMPLE")
VARIABLE_MODIFIERS = ("SHORT", "LONG", *VARIABLE_TYPES, *INTERPOLATIONS)
RESERVED = ("fragment", "vertex", "primitive", "invocation", "program", "result", "state", "texture", "image")


class Binding(NamedTuple):
    kind: str
    """The kind of variable that can stand for it."""
    length: int
    """How many values its last index has."""
    option: str | None


BINDINGS = {stage: {} for stage in ALL}


def _bind(kind, stages, prefixes, names, option=None):
    """A name with an index gives its length, as in "clip[8]"."""
    for name in names.split():
        stem, _, length = name.rstrip("]").partition("[")
        for stage in stages:
            for prefix in prefixes.split() or [""]:
                BINDINGS[stage][prefix + stem + "[]" * bool(length)] = Binding(kind, int(length or 0), option)


_PER_VERTEX = "position fogcoord pointsize attrib[32] clip[8]"
_PER_PATCH = "tessouter[4] tessinner[2] patch.attrib[30]"
_THREAD = "threadid threadeqmask threadltmask threadlemask threadgtmask threadgemask warpid smid"
_bind("ATTRIB", _VERTEX, "vertex.", "attrib[16] id instance")
_bind("ATTRIB", _PRIMITIVES, "vertex. vertex[].", _PER_VERTEX)
_bind("ATTRIB", _PATCHES, "vertex.in. vertex.in[]. vertex.out. vertex.out[].", _PER_VERTEX)
_bind("ATTRIB", _EVAL, "vertex.", "tesscoord")
_bind("ATTRIB", _PRIMITIVES | _FRAGMENT, "primitive.", "id")
_bind("ATTRIB", _CONTROL | _GEOMETRY, "primitive.", "invocation")
_bind("ATTRIB", _PRIMITIVES, "primitive.", f"vertexcount {_PER_PATCH}")
_bind("ATTRIB", _PATCHES, "primitive.in.", f"id vertexcount {_PER_PATCH}")
_bind("ATTRIB", _CONTROL, "primitive.out.", f"vertexcount {_PER_PATCH}")
_bind("ATTRIB", _FRAGMENT, "fragment.", "position facing attrib[32] clip[8] sampleid samplemask pointcoord")
_bind("ATTRIB", _COMPUTE, "invocation.", "localid globalid groupid groupcount groupsize localindex")
_bind("ATTRIB", _FRAGMENT, "fragment.", "helperthread", GROUP)
_bind("ATTRIB", _FRAGMENT, "fragment.", "layer viewport", ROUTING)
for _stages, _owner in (
    (_VERTEX, "vertex."),
    (_PRIMITIVES, "primitive."),
    (_FRAGMENT, "fragment."),
    (_COMPUTE, "invocation."),
):
    _bind("ATTRIB", _stages, _owner, _THREAD, GROUP)
    _bind("ATTRIB", _stages, _owner, "clocklo clockhi", INTERNAL)
_bind("OUTPUT", _VERTICES, "result.", _PER_VERTEX)
_bind("OUTPUT", _CONTROL, "result.patch.", "tessouter[4] tessinner[2] attrib[30]")
_bind("OUTPUT", _GEOMETRY, "result.", "primid layer")
_bind("OUTPUT", _GEOMETRY, "result.", "viewport", VIEWPORT)
_bind("OUTPUT", _VERTEX | _PATCHES, "result.", "layer viewport", VIEWPORTS)
_bind("OUTPUT", _VERTICES, "result.", "viewportmask[1]", VIEWPORTS)
_bind("OUTPUT", _FRAGMENT, "result.", "color depth samplemask")
_bind("OUTPUT", _FRAGMENT, "result.", "color[8]", DRAW_BUFFERS)
_bind("OUTPUT", _FRAGMENT, "result.color[].", "primary secondary", DUAL_SOURCE)
_bind("PARAM", ALL, "program.", "local[1024] env[256]")
_bind("PARAM", _FRAGMENT, "state.", "multisample.positions[32]")
_bind("CBUFFER", ALL, "program.", "buffer[14]")
_bind("STORAGE", ALL, "program.", "storage[96]", STORAGE)
_bind("SHARED", _COMPUTE, "program.", "sharedmem")
_bind("TEXTURE", ALL, "", "texture[192]")
_bind("IMAGE", ALL, "", "image[8]")

CONDITIONS = "EQ GE GT LE LT NE TR FL NAN LEG CF NCF OF NOF AB BLE SF NSF".split()
SPARSE_CONDITIONS = ("RESIDENT", "NONRESIDENT")

# By target, how many components a texel offset may have.
TEXTURE_TARGETS = {
    **dict.fromkeys(("1D", "ARRAY1D", "SHADOW1D", "SHADOWARRAY1D"), 1),
    **dict.fromkeys(("2D", "RECT", "ARRAY2D", "SHADOW2D", "SHADOWRECT", "SHADOWARRAY2D"), 2),
    **dict.fromkeys(("2DMS", "ARRAY2DMS"), 2),
    **dict.fromkeys(("CUBE", "ARRAYCUBE", "SHADOWCUBE", "SHADOWARRAYCUBE", "BUFFER"), 0),
    "3D": 3,
}
IMAGE_TARGETS = [target for target in TEXTURE_TARGETS if not target.startswith("SHADOW")]


def _storage(widths, counts):
    return {f"{base}{width}{count}" for base in "FSU" for width in widths for count in counts} - {
        f"F8{count}" for count in counts
    }


PLAIN_STORAGE = _storage((32, 64), ("", "X2", "X4")) | {"S8", "U8", "S16", "U16"}
EXTENDED_STORAGE = _storage((8, 16), ("X2", "X4")) | {"F16"}
CONVERTIBLE = _storage((8, 16, 32, 64), ("",))
ROUNDINGS = ("ROUND", "CEIL", "FLR", "TRUNC")

# By operation, the option that each storage modifier needs.
_WORDS = {"U32": None, "S32": None}
_ANY_INTEGER = _WORDS | {"U64": ATOMIC_INT64, "S64": ATOMIC_INT64}
_HALVES = {"F16X2": ATOMIC_F16, "F16X4": ATOMIC_F16}
ATOMICS = {
    **dict.fromkeys(
        ("ADD", "EXCH"), _ANY_INTEGER | _HALVES | {"U64": None, "F32": ATOMIC_F32, "F64": ATOMIC_F64}
    ),
    **dict.fromkeys(("MIN", "MAX"), _ANY_INTEGER | _HALVES),
    **dict.fromkeys(("AND", "OR", "XOR"), _ANY_INTEGER),
    "IWRAP": {"U32": None},
    "DWRAP": {"U32": None},
    "CSWAP": _ANY_INTEGER | {"U64": None},
}


class Form(NamedTuple):
    """An instruction.

    A result is `r`, a vector operand `v` and a scalar one `s`. They have the instruction's type, unless a
    suffix says F, S or U, or 32 or 64 bits. `c` is a condition, and the names in capitals are variables of
    that kind. A `?` marks what may be left out.
    """

    operands: list[str]
    types: frozenset[str]
    """Its data type modifiers. The storage modifiers are in `modifiers`."""
    default: str
    modifiers: frozenset[str]
    stages: frozenset[str]
    option: str | None


INSTRUCTIONS = {}
_TYPES = {"f": "F F32", "F": "F F32 F64", "i": "S U S32 U32", "I": "S U S32 U32 S64 U64"}
_CODES = "CC CC0 CC1"
_RESULT = f"{_CODES} SAT SSAT PREC"


def _define(names, operands, types="", modifiers=_RESULT, stages=ALL, option=None):
    """`types` has f for floats and i for integers, the default first. Capitals also allow 64 bits."""
    allowed = frozenset(name for letter in types for name in _TYPES[letter].split())
    default = "S" if types[:1] in ("i", "I") else "F"
    for name in names.split():
        INSTRUCTIONS[name] = Form(
            operands.split(), allowed, default, frozenset(modifiers.split()), stages, option
        )


_define("MOV ABS", "r v", "FI")
_define("ADD SUB MIN MAX SEQ SNE SLT SLE SGT SGE SFL STR", "r v v", "FI")
_define("MUL", "r v v", "FI", f"{_RESULT} HI")
_define("MAD CMP", "r v v v", "FI")
_define("DIV", "r v s", "FI")
_define("CEIL FLR ROUND TRUNC", "r vF", "FI")
_define("FRC SSG", "r v", "F")
_define("RCP RSQ", "r s", "F")
_define("SIN COS EX2 LG2", "r s", "f")
_define("POW", "r s s", "f")
_define("NOT", "r v", "I")
_define("AND OR XOR", "r v v", "I")
_define("SHL SHR MOD", "r v s", "I")
_define("I2F", "rF v", "I")
_define("BFR BTC BTFL BTFM", "r v", "i")
_define("BFE", "r v v", "i")
_define("BFI", "r v v v", "i")
_define("PK2H", "r vF", "fi", "")
_define("UP2H", "rF s", "fi")
_define("PK64", "r64 v32", "fi", "")
_define("UP64", "r32 v64", "fi")
_define("CVT", "r v", "", " ".join([_RESULT, *CONVERTIBLE, *ROUNDINGS]))

_define("IF", "c", modifiers="")
_define("ELSE ENDIF ENDREP", "", modifiers="")
_define("REP", "v?", "FI", "")
_define("BRK CONT RET", "c?", modifiers="")

_ACCESS = " ".join([*PLAIN_STORAGE, *EXTENDED_STORAGE, "COH VOL"])
_LOAD, _ATOMIC = f"{_ACCESS} {_CODES} SAT SSAT", " ".join([_ACCESS, _CODES, *ATOMICS])
_define("LDC", "r CBUFFER", "", _LOAD)
for _names, _place, _where in (
    ("LOAD STORE ATOM", "sU64", {}),
    ("LDB STB ATOMB", "STORAGE", {"option": STORAGE}),
    ("LDS STS ATOMS", "SHARED", {"stages": _COMPUTE}),
):
    _load, _store, _atomic = _names.split()
    _define(_load, f"r {_place}", "", _LOAD, **_where)
    _define(_store, f"v {_place}", "", _ACCESS, **_where)
    _define(_atomic, f"r v {_place}", "", _ATOMIC, **_where)
_define("MEMBAR", "", modifiers="CTA")
_define("BAR", "", modifiers="", stages=_COMPUTE | _CONTROL)

_define("TGALL TGANY TGEQ", "r v", "fi")
_define("TGBALLOT", "rU v", "fi", option=GROUP)
_define("SHFIDX SHFUP SHFDOWN SHFXOR", "r v vU vU", "fi", "", option=SHUFFLE)
_define("QSWZ0 QSWZ1 QSWZ2 QSWZ3 QSWZX QSWZY", "r v v", "f", "", _FRAGMENT, GROUP)

_define("EMIT ENDPRIM", "", modifiers="", stages=_GEOMETRY)
_define("EMITS", "s", "i", "", _GEOMETRY)
_define("KIL", "c", "fi", "", _FRAGMENT)
_define("DEMOTE", "c", "", "", _FRAGMENT, INTERNAL)
_define("DDX DDY", "r v", "f", f"{_RESULT} FINE COARSE", _FRAGMENT)
_define("IPAC", "r ATTRIB", "f", stages=_FRAGMENT)
_define("IPAO", "r ATTRIB v", "f", stages=_FRAGMENT)
_define("IPAS", "r ATTRIB sU", "f", stages=_FRAGMENT)

_SAMPLE = f"{_RESULT} SPARSE LODCLAMP"
_define("TEX TXB TXL TXP TXG", "r vF vF? TEXTURE target offset?", "fi", _SAMPLE)
_define("TXD", "r vF vF vF TEXTURE target offset?", "fi", _SAMPLE)
_define("TXGO", "r vF vS vS TEXTURE target", "fi", _SAMPLE)
_define("TXF TXFMS", "r vS TEXTURE target offset?", "fi", f"{_RESULT} SPARSE")
_define("TXQ", "rS vS TEXTURE target", modifiers="")
_define("TXQS", "rS TEXTURE target", modifiers="", option=SAMPLE_COUNT)
_define("IMQ", "rS IMAGE target", modifiers="", option=IMAGE_SIZE)
_define("LOD", "r vF TEXTURE target", "f", stages=_FRAGMENT)
_define("LOADIM", "r vS IMAGE target", "fi", f"{_LOAD} SPARSE")
_define("STOREIM", "IMAGE v vS target", "fi", _ACCESS)
_define("ATOMIM", "r v vS IMAGE target", "", _ATOMIC)

MODIFIER_OPTIONS = {"FINE": DERIVATIVES, "COARSE": DERIVATIVES, "SPARSE": SPARSE, "LODCLAMP": SPARSE}
