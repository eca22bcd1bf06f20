"""The text form, and the verifier."""

import random
from pathlib import Path

import pytest
from guest import compute_job
from ir.programs import HEADER, parse

import shaderlift
from shaderlift import ShaderError
from shaderlift.ir.program import Buffer, Program, Texture
from shaderlift.ir.text import print_program
from shaderlift.ir.text_declarations import DECLARATIONS
from shaderlift.ir.text_parser import parse_program
from shaderlift.ir.verify import verify
from shaderlift.passes.order import PASSES

LOOP = f"""{HEADER}\
.group_size [8, 1, 1]
b0:
  %0: u32 = input[variable=local_id] @0x8
  jump b1
b1: finite
  %1: u32 = phi b0: 0, b1: %3
  %2: f32 = phi b0: undefined.f32, b1: %4
  %3: u32 = iadd %1, 0x100
  %4: f32 = fadd[round=up ftz] %2, 0.1f
  %5: bool = ult %3, %0
  branch %5, b1, b2
b2: reconverges
  store[space=shared size=4] %3, _, %4
  return
"""


def test_text_reads_back():
    assert print_program(parse_program(LOOP)) == LOOP


def test_names_comments_and_line_ends_are_free():
    loose = LOOP.replace("b1", "top").replace("%3", "%next").replace("\ntop:", "\n\n; the loop\ntop:")
    assert print_program(parse_program(loose.replace("\n", "\r\n"))) == LOOP


@pytest.mark.parametrize(
    "constant",
    "true 255 0xffffffff 0xffffffffffffffffl 7l -0.0f 1e-45f 3.4028235e+38f 0.1d 5e-324d 0x7f800000.f32"
    " 0xffc00001.f32 0xfff0000000000000.f64 0x1fd undefined.u32x4".split(),
)
def test_constants_keep_their_bits(constant):
    text = f"{HEADER}b0:\n  store 0, _, {constant}\n  return\n"
    assert print_program(parse_program(text)) == text


def test_every_declaration_reads_back():
    declared = {
        "history": ["optimised"],
        "subgroup_size": 8,
        "wave_size": 64,
        "group_size": (2, 3, 4),
        "shared_bytes": None,
        "spilled_bytes": 64,
        "local_bytes": 16,
        "input_primitive": "lines",
        "infers_primitive": True,
        "output_primitive": "points",
        "output_vertices": 3,
        "invocations": 2,
        "passthrough": [1, 2],
        "interpolation": {3: "flat"},
        "needs_geometry": True,
        "carriers": {4: ("vertex1", 2)},
        "captures": [8],
        "buffers": [Buffer(0, 16, True)],
        "tables": [Buffer(0, 8, False)],
        "bound_tables": [0],
        "textures": [Texture(2, 8, 3, "uint", shadow=True, sampler_words=(1, 2, 3, 4))],
        "images": [Texture(2, 12, 2, format="rgba8")],
        "parameters": [("buffer_start", 0)],
        "assumptions": ['a "quote"; a\nsecond line\u2028'],
    }
    program = Program.empty("gcn", "geometry")
    for name in DECLARATIONS:
        setattr(program, name, declared[name])
    read = parse_program(print_program(program))
    assert (read.shader.arch, read.stage) == ("gcn", "geometry")
    assert all(repr(getattr(read, name)) == repr(getattr(program, name)) for name in DECLARATIONS)


def test_no_declaration_is_left_out():
    program = Program.empty("gcn", "geometry")
    attributes = {name for name in dir(program) if name[0] != "_" and not callable(getattr(program, name))}
    given = {
        "shader",
        "stage",
        "guest",
        "runtime",
        "target",
        "dialect",
        "loop_limit",
        "debug_info",
        "profile",
    }
    assert attributes - given - {"fn", "usage", "copy"} == set(DECLARATIONS)


def test_a_compiled_shader_reads_back():
    body = (
        "a: LDG.E.U8 R1, [R2]; ATOM.E.INC R0, [R58], R1; VOTE.ANY R2, P0, PT; DADD.RM R2, R2, R0; @P0 BRA a"
    )
    text = shaderlift.compile(compute_job(body, [[0]]).shaders[0], "ir", loop_limit=9, passes=PASSES).code
    assert "END_LOOP" in text
    assert print_program(parse_program(text)) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "starts with"),
        ("shaderlift-ir 2 maxwell compute", "version 2"),
        ("shaderlift-ir 1 maxwell mesh", "starts with"),
        (HEADER, "no block"),
    ],
)
def test_a_bad_first_line(text, message):
    with pytest.raises(ShaderError, match=message):
        parse_program(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (".colour 1", "line 2: there is no declaration 'colour'"),
        (".buffers [[1]]", "line 2"),
        (".local_bytes {", "line 2"),
        ("barrier", "line 2: this lies in no block"),
        ("b0:; return; barrier", "line 4: this lies in no block"),
        ("b0:; barrier", "b0 does not end"),
        ("b0:; return; b0:; return", "b0 is defined twice"),
        ("b0:; jump b9", "no block 'b9'"),
        ("b0:; jump\tb0", "no predecessor"),
        ("b0:; branch true, b0", "line 3"),
        ("b0:; return 1", "line 3"),
        ("b0:; frob; return", "no opcode 'frob'"),
        ("b0:; %a: i8 = lane; return", "no type 'i8'"),
        ("b0:; %a: u32 = lane; %a: u32 = lane; return", "%a is defined twice"),
        ("b0:; %a: u32 = not %b; return", "no value '%b'"),
        ("b0:; %a: u32 = not 1, 2; return", "at most 1 operands"),
        ("b0:; %a: u32 = not one; return", "line 3"),
        ("b0:; %a: u32 = not 0x100000000; return", "does not fit"),
        ("b0:; %a: u32 = lane @0x10000000000000000; return", "does not fit"),
        ("b0:; %a: u32 = not[ftz] 1; return", "no attribute of not"),
        ("b0:; %a: u32 = load[space=moon] 1; return", "no space 'moon'"),
        ("b0:; %a: u32 = load_constant[bank=0x100000] 0; return", "bank is out of range"),
        ("b0:; return; b1:; jump b2; b2:; jump b1", "no earlier block"),
        ("b0:; jump b2; b1:; return; b2:; jump b1", "no earlier block"),
    ],
)
def test_parser_errors(text, message):
    with pytest.raises(ShaderError, match=message):
        parse(text)


def test_mutated_text_is_read_or_refused():
    rng, refused = random.Random(0), 0
    for _ in range(400):
        lines = LOOP.splitlines()
        at, other = (
            rng.randrange(1, len(lines)),
            rng.choice([*lines, "LOOP", "IF", "END_IF", "BREAK", "BLOCK"]),
        )
        pieces = lines[at].split() or [""]
        pieces[rng.randrange(len(pieces))] = rng.choice(other.split())
        lines[at : at + 1] = rng.choice(([], [other], [other, lines[at]], [" ".join(pieces)]))
        try:
            print_program(parse_program("\n".join(lines)))
        except ShaderError:
            refused += 1
    assert 200 < refused < 400


DIAMOND = "b0:; branch undefined.bool, b1, b2; b1:; %a: u32 = lane; jump b2; b2:;"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("b0:; branch true, b1, b1; b1:; return", "both sides"),
        ("b0:; jump b0", "have no predecessor"),
        ("b0:; return; b1:; return", "no earlier block"),
        ("b0:; branch 1, b1, b2; b1:; return; b2:; return", "not a bool"),
        ("b0:; %a: u32 = iadd 1; return", "iadd has void"),
        ("b0:; %a: u32 = iadd 1, 1.0f; return", "iadd has f32"),
        ("b0:; %a: u32 = iadd 1, 1l; return", "mixes u64 and u32"),
        ("b0:; %a: u32 = ieq 1, 1; return", "ieq has u32"),
        ("b0:; %a: f64 = bitcast 1; return", "size"),
        ("b0:; %a: u32 = pack 1, 2; return", "size"),
        ("b0:; %a: u32x3 = vector 1, 2; return", "size"),
        ("b0:; %a: u32x3 = vector 1, 2, _, 3; return", "size"),
        ("b0:; %a: u32 = vector true, true; return", "size"),
        ("b0:; %a: f64 = vector 1l, 2l; return", "size"),
        ("b0:; %a: u32 = extract[element=2] undefined.u32x2; return", "size"),
        ("b0:; %a: u32 = not %a; return", "not defined"),
        ("b0:; %a: u32 = not %b; %b: u32 = lane; return", "not defined"),
        (DIAMOND + "%b: u32 = not %a; return", "not defined"),
        (DIAMOND + "%b: u32 = phi b0: %a, b1: %a; return", "operand 0"),
        (DIAMOND + "%b: u32 = phi b0: 1.0f, b1: %a; return", "mixes"),
        (DIAMOND + "%b: u32 = phi b1: %a, b0: 0; return", "farthest to the nearest"),
        (DIAMOND + "%b: u32 = phi b0: 0; return", "each predecessor"),
        ("b0:; return; BREAK", "BREAK is out of place"),
        ("b0:; return; RETURN; END_IF", "END_IF is out of place"),
        ("b0:; jump b1; LOOP; b1:; jump b1; END_LOOP", "END_LOOP is out of place"),
        ("b0:; jump b1; LOOP; b1:; jump b1; REPEAT", "left open"),
        ("b0:; jump b1; RETURN; b1:; return; RETURN", "lead elsewhere"),
        ("b0:; branch true, b1, b2; UNLESS; b1:; return; RETURN; END_IF; b2:; return; RETURN", "elsewhere"),
        (
            "b0:; branch true, b1, b2; IF; b1:; jump b2; END_IF;"
            "b2:; %a: u32 = phi b0: 0, b1: 1; return; RETURN",
            "straight to a phi",
        ),
        (
            "b0:; jump b1; LOOP; b1:; branch true, b2, b3; IF; b2:; jump b1; REPEAT; END_LOOP; END_IF;"
            "b3:; return; RETURN",
            "END_LOOP is out of place",
        ),
    ],
)
def test_the_verifier_rejects(text, message):
    with pytest.raises(ShaderError, match=message):
        parse(text)


def test_the_verifier_rejects_a_back_edge_before_the_entry_edge():
    fn = parse_program(LOOP).fn
    header = fn.blocks[fn.order[1]]
    header.predecessors = header.predecessors[::-1]
    with pytest.raises(ShaderError, match="b1: its predecessors"):
        verify(fn)


def test_the_verifier_rejects_a_constant_vector():
    fn = parse("b0:; %a: u32x2 = vector 1, 2; %b: u32 = extract %a; return").fn
    fn.set_arg(fn.last(fn.entry), 0, fn.constant(fn.type(fn.first(fn.entry)), 0))
    with pytest.raises(ShaderError, match="not a scalar"):
        verify(fn)


def test_the_verifier_rejects_a_use_of_a_removed_instruction():
    fn = parse_program(LOOP).fn
    fn.remove(fn.first(fn.entry))
    with pytest.raises(ShaderError, match="ult uses operand 1"):
        verify(fn)


def test_the_example_in_the_docs_is_valid():
    example = (Path(__file__).parents[2] / "docs" / "ir.md").read_text().split("```\n")[1]
    assert print_program(parse_program(example)).splitlines() == [
        line for line in example.splitlines() if not line.startswith(";")
    ]
