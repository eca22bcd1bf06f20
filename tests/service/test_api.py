"""The public API, as an emulator uses it."""

import inspect
import json
import re
from dataclasses import fields, replace
from pathlib import Path

import pytest
from containers.files import cubin
from graphics.draws import fragment, vertex
from guest import words
from service.shaders import mixture

import shaderlift
from shaderlift import (
    Abi,
    Bindings,
    Profile,
    Read,
    Reflection,
    RuntimeInfo,
    Shader,
    ShaderError,
    Snapshot,
    TextureInfo,
)
from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.model.profile import LAVAPIPE_BUGS

MANUAL = (Path(__file__).parents[2] / "docs" / "embedding.md").read_text(encoding="utf-8")
TEXTURED = fragment("""
    TEX R0, R0, 0x4, 2D, 0xf; FMUL R0, R0, c[0x3][0x0]
    MOV R4, c[0x0][0x20]; MOV R5, c[0x0][0x24]; LDG.E R1, [R4]
    BRA over; NOP; NOP; NOP; NOP; NOP; NOP
    over: SUST.P.2D.IGN [R8], R0, 0x4
""")["code"]
STATE = Snapshot(
    banks={0: words(0, 0, 0, 0, 7), 3: words(2.0)},
    memory={0x8030: TEXTURED},
    textures={7: TextureInfo("2d", format="rgba8")},
)


class Spy:
    def __init__(self):
        self.reads = []

    def __getattr__(self, method):
        def ask(*arguments):
            self.reads.append(Read(method, arguments, getattr(STATE, method)(*arguments)))
            return self.reads[-1].answer

        return ask


def live(environment=STATE, address=0x8030):
    return Shader(arch="maxwell", stage="fragment", address=address, environment=environment)


def test_the_manuals_example_runs():
    example = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[0]
    names = {}
    exec(example, names)
    assert len(names["cache"][0x1030]) == 2
    assert words(*(word >> shift for word in names["code"] for shift in (0, 32))) == assemble(
        re.search(r"header and `(.*)`", example)[1]
    )


def test_the_manual_names_every_field():
    models = (Shader, Abi, TextureInfo, RuntimeInfo, Profile, Bindings, Reflection)
    named = {field.name for model in models for field in fields(model)}
    named |= set(inspect.signature(shaderlift.compile).parameters) - {"shader", "profile"}
    assert {name for name in named if f"`{name}`" not in MANUAL} == set()


def test_live_code_compiles_as_a_copy_does():
    assert shaderlift.compile(live()).code == shaderlift.compile(replace(live(), code=TEXTURED)).code


def test_every_read_is_recorded_and_made_once_during_the_compile():
    spy = Spy()
    output = shaderlift.compile(live(spy))
    during = list(spy.reads)
    assert set(output.reflection.reads) == set(during) and len(output.reflection.reads) == len(during)
    assert spy.reads == during


def test_uniforms_addresses_and_unreachable_code_are_never_read():
    reads = shaderlift.compile(live()).reflection.reads
    assert [read.arguments for read in reads if read.method != "read_memory"] == [(0, 0x10), (7,)]
    code = [read.arguments for read in reads if read.method == "read_memory"]
    assert code == [(0x8030, 0x50), (0x8080, 32), (0x80A0, 32), (0x8100, 32)]


def test_unknown_state_is_assumed_and_listed():
    reflection = shaderlift.compile(live(Snapshot(memory=STATE.memory))).reflection
    assert Read("read_constant", (0, 0x10), None) in reflection.reads
    assert "the handle at c[0][0x10] names a 2d texture of floats" in reflection.assumptions


def test_errors_in_live_code():
    with pytest.raises(ShaderError, match="no program header at 0x40"):
        shaderlift.compile(live(address=0x40))
    with pytest.raises(ShaderError) as caught:
        shaderlift.compile(live(Snapshot(memory={0x8030: TEXTURED[:0x70]})))
    assert caught.value.address is not None
    with pytest.raises(ShaderError, match=r"at 0x0008: `ALD R0, a\[0x80\].*fragment shader cannot"):
        shaderlift.compile(live(Snapshot(memory={0x8030: fragment("ALD R0, a[0x80]")["code"]})))
    with pytest.raises(ShaderError, match="holds its own code"):
        shaderlift.disassemble(live())


def numbers(reflection):
    kinds = reflection.constant_buffers, reflection.storage_buffers, reflection.textures, reflection.images
    return [[resource.binding for resource in kind] for kind in kinds], reflection.parameter_binding


def test_bindings_run_on_across_stages():
    first = Shader(
        arch="maxwell", stage="vertex", code=vertex("MOV R0, c[0x4][0x0]; AST a[0x80], R0")["code"]
    )
    vulkan, opengl = Bindings(descriptor=10), Bindings(texture_unit=3)
    compiled = [shaderlift.compile(shader, bindings=vulkan).reflection for shader in (first, live())]
    assert list(map(numbers, compiled)) == [([[10], [], [], []], None), ([[11, 12], [14], [15], [16]], 13)]
    assert vulkan == Bindings(descriptor=17)
    for shader in (first, live()):
        reflection = shaderlift.compile(shader, "glsl", dialect="opengl", bindings=opengl).reflection
    assert numbers(reflection) == ([[1, 2], [0], [3], [0]], 3)
    assert opengl == Bindings(uniform_buffer=4, storage_buffer=1, texture_unit=4, image_unit=1)


def test_a_failed_compile_takes_no_bindings():
    bindings = Bindings()
    code = fragment("TEX.LC R0, R0, 0x4, 2D, 0xf")["code"]
    with pytest.raises(ShaderError):
        shaderlift.compile(replace(live(), code=code), profile=Profile(lod_clamp=False), bindings=bindings)
    assert bindings == Bindings()


def test_presets(device):
    assert Profile.preset("desktop") == Profile()
    with pytest.raises(ShaderError, match="choose from desktop, nvidia, lavapipe, minimal"):
        Profile.preset("mobile")
    if "llvmpipe" in device.name:
        preset = Profile.preset("lavapipe")
        claimed = [field.name for field in fields(preset) if getattr(preset, field.name) is True]
        assert {name for name in claimed if not device.has(name)} <= LAVAPIPE_BUGS.keys()


def test_the_stored_reflection():
    stored = json.loads(shaderlift.compile(live()).reflection.to_json())
    assert list(stored) == ["version", *(field.name for field in fields(Reflection))]
    assert (stored["version"], stored["stage"]) == (1, "fragment")
    assert stored["textures"][0]["handle"] == {"bank": 0, "offset": 0x10, "path": []}
    assert stored["reads"][0] == {
        "method": "read_memory",
        "arguments": [0x8030, 80],
        "answer": TEXTURED[:80].hex(),
    }
    assert stored["reads"][-1]["answer"]["format"] == "rgba8"


def test_a_stored_reflection_is_read_back():
    shaders = [live(), replace(live(), constants={3: words(1, 2)}), *mixture()]
    for shader in shaders:
        reflection = shaderlift.compile(shader, approximate=True).reflection
        assert Reflection.from_json(reflection.to_json()) == reflection


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2}', "version 2 of a reflection"),
        ('{"version": 1}', "the key 'arch' is missing"),
        ("[1]", "not a stored reflection"),
        ("{", "not a stored reflection"),
    ],
)
def test_what_is_no_stored_reflection_is_refused(text, cause):
    with pytest.raises(ShaderError, match=cause):
        Reflection.from_json(text)


@pytest.mark.parametrize(
    ("alignment", "expected"), [(16, (None, 48)), (4, (48, 0))], ids=["dynamic", "static"]
)
def test_a_bare_kernel_tells_its_static_shared_memory(alignment, expected):
    sections = {".nv.shared.k": (48, alignment), ".text.k": assemble("STS [R0], R0; EXIT")}
    (shader,) = shaderlift.load(cubin({"k": []}, sections))
    output = shaderlift.compile(shader, "glsl")
    assert (output.reflection.shared_bytes, output.reflection.static_shared_bytes) == expected
    assert re.search(r"SHARED_WORDS = 12u|smem\[12\]", output.code)
