"""The source's names and bindings."""

import re
import struct
import subprocess
from dataclasses import replace

import pytest
from containers.files import cubin
from containers.switch_files import epicsh, nvn
from graphics.draws import draw, fragment, load, pixels, vertex
from spirv.tools import disassemble, validate

import shaderlift
from shaderlift import ShaderError, compile
from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.runtime import compile_pipeline

BODY = """
    IPA.CONSTANT R4, a[0x90], RZ
    TEXS R2, R0, R4, R4, {slot:#x}, 2D, RGBA
    FMUL R0, R0, c[{bank}][0x10]
    MOV R6, c[0x0][{storage:#x}]; MOV R7, c[0x0][{high:#x}]
    STG.E [R6], R1
"""
PLACES = ["in1", "out0", "c[0x2][0x30]", "c[0x4]", "c[0x0][0x540]"]


def shader(slot=0xC, bank=4, storage=0x540, more="", **fields):
    code = fragment(BODY.format(slot=slot, bank=bank, storage=storage, high=storage + 4) + more)["code"]
    return replace(shaderlift.load(code)[0], **fields)


def accepted(glsl, *options, stage="frag"):
    command = ["glslangValidator", "--stdin", "-S", stage, *options]
    done = subprocess.run(command, input=glsl, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + glsl
    return glsl


def spirv_names(code):
    validate(code)
    return {re.search('"(.*)"', line)[1] for line in disassemble(code) if line.startswith("OpName")}


def test_names_appear_in_glsl_and_spirv():
    names = ["uv", "colour", "albedo", "Material", "Lights"]
    named = shader(names=dict(zip(PLACES, names, strict=True)))
    glsl = accepted(compile(named, "glsl").code, "-V", "-o", "/dev/null")
    assert "texture(albedo, " in glsl and "Material[1].x" in glsl and "Lights_block" in glsl
    assert not re.search(r"\b(in1|out0|tex0|c4|buf0)", glsl)
    assert spirv_names(compile(named).code) == set(names)


@pytest.mark.parametrize(
    "names",
    [
        ["x;\n#error\n", "a\0b", "*/ \\", "日本", "%t $0"],
        ["sample", "texture", "main", "gl_Position", "sampler2D"],
        ["a", "a", "a_block", "a", "a__"],
        ["v0", "in1", "3d", "GL_x" * 999, "_"],
    ],
    ids=["text", "reserved", "repeated", "generated"],
)
def test_any_name_stays_one_identifier(names):
    named = shader(names=dict(zip(PLACES, names, strict=True)))
    for dialect, options in (("vulkan", ["-V", "-o", "/dev/null"]), ("opengl", [])):
        glsl = accepted(compile(named, "glsl", dialect=dialect).code, *options)
        assert re.sub(r"\w+", "", glsl) == re.sub(r"\w+", "", compile(shader(), "glsl", dialect=dialect).code)
    assert spirv_names(compile(named).code)
    assert compile(named, "glasm").code == compile(shader(), "glasm").code


def test_named_code_draws_the_same(opengl):
    job = draw(
        vertex(load(1.0, 2.0, first=4) + "AST.64 a[0x80], R4"), fragment("IPA.CONSTANT R0, a[0x84], RZ")
    )
    named = tuple(replace(each, names={"in0": "value", "out0": "value"}) for each in job.shaders)
    assert "value_2" in compile_pipeline(replace(job, shaders=named), "glsl")[1].code
    assert pixels(opengl, replace(job, shaders=named))[0][0] == 2.0


def test_a_cubin_names_its_textures():
    code = assemble(
        "MOV32I R2, 0x80000000; LOP.OR R2, R2, c[0x0][0x13c]; TLD.B.LZ R3, R0, R2, 0x0, 1D, 0x1\n"
        "STG [R0], R3; EXIT"
    )
    data = cubin(
        {"k": []},
        {".text.k": code},
        symbols=[("texA", "", 0)],
        relocations=[(".nv.constant0.k", 0x13C, 6, 1)],
    )
    assert "texelFetch(texA, " in compile(shaderlift.load(data)[0], "glsl").code


@pytest.mark.parametrize("target", ["glsl", "spirv", "glasm"])
@pytest.mark.parametrize(("abi", "places"), [("nvn", (0xC, 4, 0x540)), ("deko3d", (0x1A6, 3, 0x760))])
def test_bindings_are_those_of_the_source(abi, places, target):
    output = compile(shader(*places), target, abi=abi)
    found = output.reflection
    bindings = [
        [each.binding for each in kind]
        for kind in (found.textures, found.constant_buffers, found.storage_buffers)
    ]
    assert bindings == [[2], [1] if target == "glsl" else [0, 1], [3]]
    if target == "glsl":
        assert re.findall(r"binding = (\d)", accepted(output.code)) == ["1", "3", "2"]
    elif target == "spirv":
        validate(output.code)
        assert sorted(line[-1] for line in disassemble(output.code) if "DescriptorSet" in line) == [
            "0",
            "0",
            "1",
            "2",
        ]


def test_constants_and_driver_words_are_written_as_source():
    body = """
        ALD R0, a[0x80]; LDC R0, c[0x1][R0]; FMUL R0, R0, 2
        MOV R1, c[0x0][0x644]; MOV R2, c[0x0][0x128]
        AST.128 a[0x70], R0; EXIT
    """
    (found,) = shaderlift.load(epicsh(*nvn("vertex", assemble(body), struct.pack("<5f", 1, 2, 3, 4, 0.5))))
    output = compile(found, "glsl", abi="nvn")
    glsl = accepted(output.code, stage="vert")
    assert "vec4(0.5, 0.0, 0.0, 0.0)" in glsl or "uvec4(0x3f000000u, 0u, 0u, 0u)" in glsl
    assert "gl_BaseInstanceARB" in glsl and "whole1.length()" in glsl
    assert output.reflection.constant_buffers == ()


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("MOV R4, c[0x3][0x0]; BFE.U32 R5, R4, 0x808; I2F.F32.S32 R0, R5", r"\A(?!.*float\(int\()"),
        ("STL [R4], R0; LDL R0, [0x10]", r"lmem\[.*memoryBarrier\(\);.*lmem\[4\]"),
        ("SUATOM.D.2D.ADD.IGN R0, [R4], R1, 0x1c5", r"binding = 1.*imageAtomicAdd\(fs_img0_indexed\[gl_Sub"),
        (
            "SUST.P.2D.IGN [R4], R0, 0x1c5; TXQ R0, RZ, TEX_HEADER_DIMENSION, 0x1c5, 0x1",
            r"imageSize\(fs_img0\)",
        ),
        ("SHFL.BFLY PT, R0, R0, 0x1, 0x1c03", r"readInvocationARB\(.*, gl_SubGroupInvocationARB \^ 1u"),
    ],
    ids=["byte", "local", "atomic", "size", "shuffle"],
)
def test_glsl_suits_uam(more, expected):
    glsl = compile(shader(0x1A6, 3, 0x760, more, local_bytes=64), "glsl", abi="deko3d").code
    assert re.search(expected, accepted(glsl), re.DOTALL)


@pytest.mark.parametrize(
    ("found", "complaint"),
    [
        (shader(slot=0x1A6), r"texture at c\[0x2\]\[0x698\] is not one that nvn binds"),
        (shader(storage=0x40), r"storage buffer at c\[0x0\]\[0x40\] is not one"),
        (shader(more="MOV R0, c[0x0][0x4]"), r"no source for nvn can read c\[0x0\]\[0x4\]"),
        (shaderlift.Shader(arch="gcn", stage="compute"), "this is GCN code"),
    ],
)
def test_what_the_api_cannot_bind_is_refused(found, complaint):
    with pytest.raises(ShaderError, match=complaint):
        compile(found, "glsl", abi="nvn")
