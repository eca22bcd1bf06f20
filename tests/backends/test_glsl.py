"""What is particular to GLSL: that it is valid in both dialects, reads well, and still computes the same."""

import random
import re
import struct
import subprocess
from itertools import product

import pytest
from guest import compute, compute_job, words
from librt.strings import StringWriter

from shaderlift import Output, Profile, ShaderError
from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.backends.glsl import typenames
from shaderlift.backends.glsl.backend import emit_glsl
from shaderlift.backends.glsl.literals import is_ordinary, write_literal
from shaderlift.backends.reflect import reflect
from shaderlift.backends.spirv.backend import emit_spirv
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.program import Texture
from shaderlift.ir.text_parser import parse_program
from shaderlift.model import Capture, RuntimeInfo
from shaderlift.model.formats import TEXEL_BYTES
from shaderlift.model.names import STAGE_SUFFIXES
from shaderlift.passes.finish.collect_usage import collect_usage
from shaderlift.passes.structure.structure import structure
from shaderlift.runtime import open_device

DIALECTS = ("vulkan", "opengl")
WORD = 0xFFFF_FFFF
NVIDIA = Profile.preset("nvidia")
# In the text below, `get` and `put` reach words of the job's input and output.
SHORTHANDS = {"get": "load[space=buffer size=4]", "put": "store[space=buffer size=4 resource=1]"}


@pytest.fixture(scope="module", params=DIALECTS)
def device(request):
    with open_device(target="glsl", dialect=request.param, validate=True) as opened:
        yield opened, request.param


def prepared(text, stage="compute", dialect="vulkan", profile=NVIDIA, **declarations):
    text = re.sub(r"\b(get|put)\b", lambda word: SHORTHANDS[word[0]], text).replace(";", "\n")
    buffers = ".buffers [[0, 0, true], [0, 8, true]]\n" if "space=buffer" in text else ""
    program = parse_program(
        f"shaderlift-ir 1 maxwell {stage}\n.group_size [1, 1, 1]\n{buffers}b0:\n{text}\nreturn"
    )
    program.target, program.dialect, program.profile = "glsl", dialect, profile
    for name, value in declarations.items():
        setattr(program, name, value)
    structure(program)
    collect_usage(program)
    return program, BindingNumbers(program, None, program.for_vulkan())


def glsl(*arguments, **options):
    return emit_glsl(*prepared(*arguments, **options))


def body(*arguments, **options):
    code = glsl(*arguments, **options)
    return " ".join(code[code.index("void main() {") + 13 : -2].split())


def validate(code, stage, dialect, folder):
    target = ["--target-env", "vulkan1.2", "-o", folder / "out.spv"] if dialect == "vulkan" else []
    command = ["glslangValidator", *target, "--stdin", "-S", STAGE_SUFFIXES[stage]]
    done = subprocess.run(command, input=code, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + code


def run(device, text, inputs, count):
    """The first words of the output."""
    opened, dialect = device
    program, numbers = prepared(text, dialect=dialect, profile=opened.profile)
    program.buffers = [buffer._replace(has_descriptor=False) for buffer in program.buffers]
    code = emit_glsl(program, numbers)
    rows = [inputs[at : at + 4] for at in range(0, max(len(inputs), count), 4)]
    out = opened.execute(compute_job("", rows), [Output(code, reflect(program, numbers))])["out"]
    return list(struct.unpack_from(f"<{count}I", out))


# Every opcode.

CLASSES = {"I": "u32 u64", "F": "f32 f64", "L": "bool u32 u64", "T": "bool u32 u64 f32 f64"}
CONVERSIONS = {
    "bitcast": [("u32", "f32"), ("f32", "u32"), ("u64", "f64"), ("f64", "u64")],
    "pack": [("u32 u32", "u64"), ("u32 u32", "f64")],
    "low": [("u64", "u32"), ("f64", "u32")],
    "high": [("u64", "u32"), ("f64", "u32")],
    "fconvert": [("f32", "f64"), ("f64", "f32")],
    **dict.fromkeys(("u2f", "s2f"), tuple(product(("u32", "u64"), ("f32", "f64")))),
    **dict.fromkeys(("f2u", "f2s"), tuple(product(("f32", "f64"), ("u32", "u64")))),
}
OPERANDS = """%u32: u32 = get 0; %f32: f32 = bitcast %u32; %bool: bool = ine %u32, 0
    %u64: u64 = pack %u32, %u32; %f64: f64 = pack %u32, 1
    %f32x2: f32x2 = vector %f32, 1.0f; %f32x3: f32x3 = vector %f32, 1.0f, 2.0f
    %f32x4: f32x4 = vector %f32, 1.0f, 2.0f, %f32; %u32x2: u32x2 = vector %u32, 1
    %u32x3: u32x3 = vector %u32, 1, 2; %u32x4: u32x4 = vector %u32, 1, 2, %u32
    %by2: u32x2 = vector 1, 0xffffffff; %by3: u32x3 = vector 1, 0, 7
"""


def overloads(row):
    if row.name in CONVERSIONS:
        return [(operands.split(), result) for operands, result in CONVERSIONS[row.name]]
    letter = next((name for name in row.operands if name in CLASSES), None)
    return [
        (
            [type if name == letter else name for name in row.operands],
            type if row.result == letter else row.result,
        )
        for type in (CLASSES[letter].split() if letter else [None])
    ]


def is_refused(emit, opcode):
    program, numbers = prepared("")
    fn, arity = program.fn, op.TABLE[opcode].arity
    value = fn.create(opcode, types.U32, 0, arity, -1)
    for index in range(arity):
        fn.set_arg(value, index, fn.constant(types.U32, 0))
    fn.insert(value, fn.entry, 0)
    try:
        emit(program, numbers)
    except ShaderError as error:
        return "no pass has lowered" in error.message
    return False


def computing_opcodes():
    """Each that SPIR-V takes, and that needs nothing but operands."""
    lines = []
    for opcode, row in enumerate(op.TABLE[op.SELECT :], op.SELECT):
        is_plain = all(name in types.NAMES or name in CLASSES for name in (*row.operands, row.result))
        needs_more = row.flags & (op.WRITES | op.INTERFACE) or opcode == op.RESIDENT
        if (is_plain or row.name in CONVERSIONS) and not needs_more and not is_refused(emit_spirv, opcode):
            for operands, result in overloads(row):
                lines.append(f"%v{len(lines)}: {result} = {row.name} {', '.join('%' + o for o in operands)}")
    return lines


def vector(element, length):
    return f"%{element}" if length == 1 else f"%{element}x{length}"


def texture_accesses():
    lines, textures = [], []

    def add(result, name, operands, flags=""):
        fields = f"shape={attr.SHAPE_NAMES[textures[-1].shape]} resource={len(textures) - 1} {flags}"
        lines.append(f"%t{len(lines)}: {result} = {name}[{fields}] _, {operands}")
        if "sparse" in flags:
            lines.append(f"%t{len(lines)}: bool = resident %t{len(lines) - 1}")

    for shape, kind in product(range(8), ("float", "uint", "sint", "shadow")):
        shadow, count, is_cube = kind == "shadow", attr.dimensions(shape), shape >= attr.SHAPE_CUBE
        if shadow and shape in (attr.SHAPE_3D, attr.SHAPE_BUFFER):
            continue
        textures.append(Texture(0, 4 * len(textures), shape, "float" if shadow else kind, shadow))
        length, reference = count + attr.is_array(shape), "%f32" if shadow else "_"
        level = "_" if shape == attr.SHAPE_BUFFER else "%u32"
        add("u32x3", "texture_size", level)
        if not is_cube and not shadow:
            add("f32x4", "fetch", f"{vector('u32', length)}, {level}")
        if shape == attr.SHAPE_BUFFER:
            continue
        add("u32", "texture_levels", "")
        add("f32x2", "texture_lod", vector("f32", count))
        at, slope = vector("f32", length), vector("f32", count)
        offsets = ["_"] if is_cube else ["_", "3" if count == 1 else f"%by{count}"]
        for offset, sparse in product(offsets, ["", "sparse"] if count > 1 else [""]):
            add("f32x4", "sample", f"{at}, _, {reference}, {offset}", sparse)
            add("f32x4", "sample", f"{at}, _, {reference}, {offset}, _, _, %f32", sparse)
            add("f32x4", "sample", f"{at}, 0.0f, {reference}, {offset}", sparse)
            if not (shadow and shape == attr.SHAPE_CUBE_ARRAY):
                add("f32x4", "sample", f"{at}, %f32, {reference}, {offset}", sparse)
                add("f32x4", "sample", f"{at}, %f32, {reference}, {offset}", f"bias {sparse}")
                add("f32x4", "sample", f"{at}, _, {reference}, {offset}, {slope}, {slope}", sparse)
            if count == 2 or is_cube:
                offset = offset.replace("by2", "u32x2")
                add(
                    "f32x4", "gather", f"{at}, _, {reference}, {offset}", sparse + " channel=2" * (not shadow)
                )
    textures.append(Texture(1, 0, attr.SHAPE_2D_ARRAY, multisample=True))
    add("f32x4", "fetch", "%u32x3, _, %u32", "sparse")
    add("u32", "texture_samples", "")
    return lines, textures


def image_accesses():
    lines, images = [], []
    for index, format in enumerate([None, *TEXEL_BYTES]):
        kind = {"u": "uint", "i": "sint"}.get((format or "f")[-1], "float")
        images.append(Texture(2, 4 * index, index % 6, kind, format=format))
        at = vector("u32", attr.dimensions(index % 6) + attr.is_array(index % 6))
        fields = f"shape={attr.SHAPE_NAMES[index % 6]} resource={index}"
        lines += [
            f"%i{index}: f32x4 = image_load[{fields}] _, {at}",
            f"image_store[{fields}] _, {at}, %f32x4",
        ]
        lines.append(f"%s{index}: u32x3 = image_size[{fields}]")
        if format == "r32u":
            lines.append(f"%old: u32 = image_atomic[{fields} operation=compare_exchange] _, {at}, %u32, 1")
    return lines, images


def memory_accesses(spaces):
    lines = []
    for space, high in spaces:
        for size, type in ((4, "u32"), (8, "u32x2"), (16, "u32x4")):
            lines.append(f"%m{len(lines)}: {type} = load[space={space} size={size}] %u32, {high}")
            lines.append(f"store[space={space} size={size}] %u32, {high}, %{type}")
        for (size, type), name in product(
            ((4, "u32"), (8, "u64")), "add umin umax and or xor exchange".split()
        ):
            access = f"atomic[space={space} size={size} operation={name}]"
            lines.append(f"%m{len(lines)}: {type} = {access} %u32, {high}, %{type}")
    return lines


def stages(dialect):
    """Stage, instructions and declarations."""
    sampling, textures = texture_accesses()
    storing, images = image_accesses()
    # glslang does not know NVIDIA's pointers.
    memory = memory_accesses([("buffer", "_")] + [("device", "1")] * (dialect == "vulkan"))
    pixel = """%a: f32 = at_centroid; %b: f32 = at_offset[component=1] %f32x2; %c: f32 = load_constant %u32
        %d: f32 = extract[element=1] %f32x2; %e: u32 = input[variable=sample_mask]
        %h: bool = input[variable=front_facing]
        set_output[variable=depth] %d; set_output[variable=sample_mask] %e; demote; kill"""
    yield (
        "fragment",
        [*computing_opcodes(), *sampling, *storing, pixel],
        {"textures": textures, "images": images},
    )
    group = """%a: u32 = input[variable=group_size component=2]; store[space=shared size=4] %a, _, %u32
        barrier; store[space=local size=4] 400, _, %a; fence
        fence[scope=device]; %b: u32 = input[variable=host_lane]"""
    yield "compute", [*memory, group], {"group_size": None, "shared_bytes": None, "local_bytes": 8}
    vertex = """%a: u32 = input[variable=instance]; %b: u32 = input[variable=vertex]
        set_output[variable=layer] %a
        set_output[variable=viewport_mask] %b; set_output[variable=clip_distance component=1] %f32
        set_output[variable=location5] %f32; set_output[variable=location5 component=1] %f32"""
    captures = RuntimeInfo(captures=(Capture(0, 0, 0, 0, 8), Capture(0, 1, 0, 4, 8)))
    yield "vertex", [vertex], {"runtime": captures, "captures": [40, 41]}
    control = """%a: f32 = input[variable=position] %u32; set_output[variable=position] %a
        set_output %a; barrier; %b: f32 = output 1
        set_output[variable=patch0] %b; set_output[variable=tess_inner component=1] %b"""
    yield "tess_control", [control], {"output_vertices": 3}
    evaluation = "%a: f32 = input[variable=patch0]; %b: f32 = input 2; %c: f32 = input[variable=tess_coord]"
    yield (
        "tess_eval",
        [evaluation, "set_output %a; set_output[component=1] %b; set_output[component=2] %c"],
        {},
    )
    geometry = """%a: u32 = input[variable=primitive]; set_output[variable=primitive] %a
        %b: f32 = input[variable=clip_distance] 2; set_output %b; emit_vertex[stream=1]; end_primitive"""
    yield "geometry", [geometry], {"output_primitive": "points", "invocations": 2}
    if dialect == "vulkan":
        yield "geometry", ["set_output[variable=layer] %u32"], {"passthrough": [0, 64]}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_opcode_that_spirv_takes_is_valid_glsl(dialect, tmp_path):
    taken = {op.PHI}
    for stage, lines, declarations in stages(dialect):
        program, numbers = prepared(OPERANDS + "\n".join(lines), stage, dialect, **declarations)
        taken |= {program.fn.opcode(value) for value in program.fn.instructions()}
        validate(emit_glsl(program, numbers), stage, dialect, tmp_path)
    for opcode in set(range(op.PHI, op.COUNT)) - taken:
        assert is_refused(emit_glsl, opcode), op.TABLE[opcode].name
        # SPIR-V trusts the passes to have lowered the effects that it does not know.
        assert op.flags_of(opcode) & op.WRITES or is_refused(emit_spirv, opcode), op.TABLE[opcode].name


def test_only_used_extensions_are_named_and_reflected():
    assert "#extension" not in glsl("put 0, _, 1")
    shuffle = "%a: u32 = host_shuffle 1, 2; put 0, _, %a"
    for khr, extension in ((True, "GL_KHR_shader_subgroup_shuffle"), (False, "GL_ARB_shader_ballot")):
        program, numbers = prepared(shuffle, dialect="opengl", profile=Profile(khr_subgroups=khr))
        assert re.findall(r"#extension (\w+)", emit_glsl(program, numbers)) == [extension]
        assert program.usage.features == {"subgroup_stages"} | ({"khr_subgroups"} if khr else set())
    with pytest.raises(ShaderError, match="needs int64"):
        glsl("%a: u64 = pack 1, 2", profile=Profile(int64=False))


def test_opengl_has_macros_for_specialisation_constants():
    program, numbers = prepared(
        "store[space=shared size=4] 0, _, 1", dialect="opengl", group_size=None, shared_bytes=None
    )
    macros = re.findall(r"#ifndef (\w+)", emit_glsl(program, numbers))
    assert macros == ["GROUP_SIZE_X", "GROUP_SIZE_Y", "GROUP_SIZE_Z", "SHARED_WORDS"]
    assert all(macro in " ".join(program.assumptions) for macro in macros)


def test_a_level_of_shadow_cubes_needs_its_extension():
    text = OPERANDS + "%a: f32x4 = sample[shape=cube_array] _, %f32x4, %f32, 0.5f"
    state = {"stage": "fragment", "textures": [Texture(0, 0, attr.SHAPE_CUBE_ARRAY, shadow=True)]}
    assert "GL_EXT_texture_shadow_lod" in glsl(text, profile=Profile(shadow_lod=True), **state)
    with pytest.raises(ShaderError, match="cannot choose the level"):
        glsl(text, **state)


# Reading.


def literal(bits):
    out = StringWriter()
    write_literal(out, typenames.FLOAT, bits)
    return out.getvalue()


def test_float_literals_are_short_and_exact():
    for text in ("0.1", "-2.5", "1.0", "0.299", "16384.0", "0.0001", "1.0e-10", "3.4028235e+38"):
        assert literal(int.from_bytes(words(float(text)), "little")) == text
    rng = random.Random(0)
    edges = [(exponent << 23) + step for exponent in range(1, 256) for step in (-1, 0, 1)]
    plain = [rng.randrange(0x3880_0000, 0x4B80_0000) for _ in range(2000)]
    for bits in (1, 1 << 31, *edges, *plain):
        if is_ordinary(bits):
            assert words(float(literal(bits))) == words(bits)
        else:
            assert re.fullmatch(r"uintBitsToFloat\(\w+u\)", literal(bits))


def test_vectors_are_gathered_and_arithmetic_is_precise():
    text = """%x: f32 = input; %y: f32 = input[component=1]; %z: f32 = input[component=2]
        %s: f32 = load_constant 20; %n: f32 = fneg %s; %a: f32 = fadd %z, %n; %b: f32 = fmul %a, 0.1f
        set_output[variable=position component=3] 1.0f; set_output[variable=position] %y
        set_output[variable=position component=1] %x; set_output[variable=position component=2] %b
        set_output %x; set_output[component=1] %y"""
    assert body(text, "vertex") == (
        "precise vec4 v0 = vec4(in0.yx, (in0.z - c0[1].y) * 0.1, 1.0); gl_Position = v0; out0.xy = in0.xy;"
    )


def test_variables_keep_the_kind_that_their_users_want():
    text = """%a: u32 = get 0; %b: u32 = sar %a, 3; %c: u32 = smax %b, 0xfffffffe; %d: bool = slt %b, %c
        %e: u32 = select %d, %c, 5; %f: f32 = s2f %e; %g: u32 = bitcast %f; put 0, _, %g"""
    assert body(text) == (
        "int i0 = int(buf0[0]) >> 3; int i1 = max(i0, -2);"
        " buf1[0] = floatBitsToUint(float(i0 < i1 ? i1 : 5));"
    )


COUNTED = """jump head; head:; %i: u32 = phi b0: 0, more: %next; %stop: bool = ule 10, %i
    branch %stop, end, more; more:; put %i, _, %i; %next: u32 = iadd %i, 4; jump head; end: reconverges"""
TESTED_LAST = """jump head; head:; %i: u32 = phi b0: 9, head: %next; put 0, _, %i; %next: u32 = shr %i, 1
    %again: bool = ine %next, 0; branch %again, head, end; end: reconverges"""
POLLING = """jump head; head:; %a: u32 = get 0; %stop: bool = ieq %a, 0; branch %stop, end, more
    more:; put 0, _, 1; jump head; end: reconverges"""
CHAIN = """%a: u32 = get 0; %p: bool = ieq %a, 1; branch %p, one, other; one:; put 0, _, 1; jump end
    other:; %q: bool = ieq %a, 2; branch %q, two, many; two:; put 0, _, 2; jump end
    many:; put 0, _, 3; jump end; end:; put 4, _, 0"""


def test_flow_takes_the_statement_that_fits():
    assert body(COUNTED) == "for (uint u0 = 0u; u0 < 10u; u0 += 4u) { buf1[u0 >> 2] = u0; }"
    assert body(TESTED_LAST) == "uint u0 = 9u; do { buf1[0] = u0; u0 >>= 1; } while (u0 != 0u);"
    assert body(POLLING) == "while (buf0[0] != 0u) { buf1[0] = 1u; }"
    assert body(CHAIN) == (
        "uint u0 = buf0[0]; if (u0 == 1u) { buf1[0] = 1u; } else if (u0 == 2u) { buf1[0] = 2u; }"
        " else { buf1[0] = 3u; } buf1[1] = 0u;"
    )


@pytest.mark.parametrize(
    "read",
    ["u32 = host_shuffle 1, 2", "f32 = derivative 1.0f", "u32 = extract %ballot", "f32 = extract %texels"],
)
def test_what_needs_other_lanes_is_never_conditional(read):
    type, call = read[:3], r"subgroup|dFd|texture"
    source = {"%ballot": "%ballot: u32x4 = host_ballot true", "%texels": "%texels: f32x4 = sample _, 0.5f"}
    start = f"{source.get(read.split()[-1], '')}; %r: {read}; %p: bool = input[variable=front_facing];"
    select = f"%s: {type} = select %p, %r, undefined.{type}"
    conjunction = f"%q: bool = {'ieq %r, 0' if type == 'u32' else 'feq %r, 0.0f'}; %s: bool = and %p, %q"
    for use in (select, conjunction):
        first, *rest = body(start + use, "fragment", textures=[Texture(0, 0, attr.SHAPE_1D)]).split(";")
        assert re.search(call, first) and not re.search(r"\?|&&", first)
        assert not re.search(call, "".join(rest))


def test_a_long_chain_is_cut_into_short_expressions():
    chain = "; ".join(f"%v{n + 1}: u32 = isub {n}, %v{n}" for n in range(3000))
    assert max(map(len, glsl(f"%v0: u32 = get 0; {chain}; put 0, _, %v3000").splitlines())) < 120


# Running.


def test_a_shuffle_under_a_select_sees_inactive_choices(device):
    opened, _ = device
    lanes = min(opened.profile.subgroup_size, 32)
    inputs = [[100 + lane] for lane in range(lanes)]
    results = compute(opened, f"SHFL.DOWN PT, R0, R0, 0x1, {lanes - 1:#x}", inputs)
    assert [row[0] for row in results] == [100 + min(lane + 1, lanes - 1) for lane in range(lanes)]


def test_a_load_stays_before_a_store(device):
    text = "put 0, _, 7; %a: u32 = load[space=buffer size=4 resource=1] 0; put 0, _, 8; put 4, _, %a"
    assert run(device, text, [0], 2) == [8, 7]


def test_one_buffer_takes_every_size(device):
    text = """%quad: u32x4 = load[space=buffer size=16] 16; %pair: u32x2 = load[space=buffer size=8] 12
        %word: u32 = get 4; store[space=buffer size=16 resource=1] 3, _, %quad
        store[space=buffer size=8 resource=1] 16, _, %pair; put 24, _, %word"""
    assert run(device, text, list(range(8)), 7) == [4, 5, 6, 7, 2, 3, 1]


def test_nested_bounds_of_long_integers(device):
    text = """%a: u32 = get 0; %b: u64 = pack %a, %a; %c: u64 = umax %b, 5l; %d: u64 = umax %c, 0x300000000l
        %e: u64 = smin %d, 0x200000009l; %low: u32 = low %e; %high: u32 = high %e
        put 0, _, %low; put 4, _, %high"""
    assert run(device, text, [1], 2) == [9, 2]


def test_random_expressions_keep_their_meaning(device):
    """Trees of every operator, so that a missing parenthesis or a wrong sign shows."""
    rng = random.Random(1)
    inputs = [rng.getrandbits(32) for _ in range(8)]
    rows = {
        "u32": "iadd isub imul and or xor not ineg shl shr sar smin umax select",
        "bool": "ieq ine ult sle and or xor not",
    }
    lines = [f"%in{n}: u32 = get {4 * n}" for n in range(8)]

    def build(type, depth):
        if type == "u32" and (depth <= 0 or rng.random() < 0.1):
            number, constant = rng.randrange(8), rng.choice((1, 300, WORD, WORD - 6, 1 << 31))
            return (f"%in{number}", inputs[number]) if rng.random() < 0.7 else (str(constant), constant)
        name = rng.choice(rows[type].split()[: 4 if depth <= 0 else None])
        row = next(row for row in op.TABLE if row.name == name)
        operands = [build({"L": type, "bool": "bool"}.get(kind, "u32"), depth - 1) for kind in row.operands]
        if name in ("shl", "shr", "sar"):
            lines.append(f"%v{len(lines)}: u32 = and {operands[1][0]}, 31")
            operands[1] = f"%v{len(lines) - 1}", operands[1][1] & 31
        a, b, c = [*(bits for _, bits in operands), 0, 0][:3]
        lines.append(f"%v{len(lines)}: {type} = {name} {', '.join(text for text, _ in operands)}")
        return f"%v{len(lines) - 1}", row.fold(op.Constants(a, b, c, 0, 32, 32, 0)) & (
            WORD if type == "u32" else 1
        )

    expected = []
    for index in range(64):
        value, bits = build("u32", 4)
        if index % 2:
            truth, holds = build("bool", 3)
            lines.append(f"%v{len(lines)}: u32 = select {truth}, {value}, 0")
            value, bits = f"%v{len(lines) - 1}", bits * holds
        lines.append(f"put {4 * index}, _, {value}")
        expected.append(bits)
    assert run(device, "; ".join(lines), inputs, 64) == expected


def test_coalesced_phis_survive_swaps_and_lost_copies(device):
    text = """%x: u32 = get 0; %y: u32 = get 4; %z: u32 = get 8; %n: u32 = get 12; jump head
        head:; %a: u32 = phi b0: %x, head: %b; %b: u32 = phi b0: %y, head: %c; %c: u32 = phi b0: %z, head: %a
        %i: u32 = phi b0: %x, head: %next; %next: u32 = iadd %i, 1; %again: bool = ult %next, %n
        branch %again, head, end
        end:; put 0, _, %a; put 4, _, %b; put 8, _, %c; put 12, _, %i; put 16, _, %x"""
    assert run(device, text, [1, 20, 300, 6], 5) == [20, 300, 1, 5, 1]


def test_a_loops_first_assignment_may_read_a_phi_that_starts_undefined(device, tmp_path):
    text = """%x: u32 = get 0; jump head
        head:; %kept: u32 = phi b0: undefined.u32, more: %now; %i: u32 = phi b0: 0, more: %j
        %first: bool = ieq %i, 0; %now: u32 = select %first, %x, %kept; put %i, _, %now
        %j: u32 = iadd %i, 4; %again: bool = ult %j, 12; branch %again, more, end
        more:; put 12, _, %j; jump head; end:"""
    validate(glsl(text), "compute", "vulkan", tmp_path)
    assert run(device, text, [5], 3) == [5, 5, 5]
