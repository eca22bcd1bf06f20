"""Compute programs, run in the evaluator, and on NVIDIA's driver where there is one."""

import itertools
import random
import re
import struct
from dataclasses import replace

import glasm
import pytest
from guest import compute, compute_job, words

from shaderlift import Output, Profile, ShaderError
from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.backends.glasm import registers
from shaderlift.backends.glasm.arithmetic import TEMPLATES
from shaderlift.backends.glasm.backend import emit_glasm
from shaderlift.backends.reflect import reflect
from shaderlift.ir import floats, types
from shaderlift.ir import opcodes as op
from shaderlift.ir.text_parser import parse_program
from shaderlift.passes.finish.collect_usage import collect_usage
from shaderlift.passes.structure.structure import structure
from shaderlift.runtime import compile_pipeline, open_device

WORD = 0xFFFF_FFFF
OUT = "space=buffer size=4"


@pytest.fixture(scope="module")
def device():
    try:
        opened = open_device(target="glasm")
    except ShaderError:
        opened = glasm.Evaluator()
    with opened:
        yield opened


def translate(text, pointers=False):
    """Buffer 0 is a job's output."""
    header = "shaderlift-ir 1 maxwell compute\n.group_size [1, 1, 1]\n.buffers [[0, 8, false]]\n"
    program = parse_program(header + text.replace(";", "\n"))
    program.target, program.profile = "glasm", replace(Profile.preset("nvidia"), storage_pointers=pointers)
    structure(program)
    collect_usage(program)
    numbers = BindingNumbers(program, None, False)
    return Output(emit_glasm(program, numbers), reflect(program, numbers))


def run(device, text, count, bank=(0,), pointers=False):
    """The words of the output. `bank` is the contents of bank 1."""
    out = {"data": bytes(4 * count), "address": 0x10000}
    banks = {0: struct.pack("<2Q", 0, out["address"]), 1: words(*bank)}
    job = compute_job("NOP", [[0]], banks=banks, buffers={"out": out})
    return list(struct.unpack_from(f"<{count}I", device.execute(job, [translate(text, pointers)])["out"]))


def stores(*values):
    return "".join(f"store[{OUT}] {4 * index}, _, {value};" for index, value in enumerate(values))


# Every opcode that folds, against its row of the table.

CLASSES = {"I": "u32 u64", "F": "f32 f64", "L": "bool u32 u64", "T": "bool u32 f32 u64 f64", "t": "u64 f64"}
SAMPLES = {
    "bool": [0, 1],
    "u32": [0, 1, 77, 0x7FFF_FFFF, 0x8000_0000, 0xDEAD_BEEF, WORD],
    "u64": [0, 5, WORD, 1 << 63, 0xFEDC_BA98_7654_3210, (1 << 64) - 3],
    "f32": [floats.from_python(x, 32) for x in (-0.0, 0.1, -2.5, 3.5, 1e9, -1e-9, 1.0, float("inf"))],
    "f64": [floats.from_python(x, 64) for x in (-0.0, 0.1, -2.5, 3.5, 1e9, -1e-99, 1.0, float("inf"))],
}


def signatures():
    for opcode, row in enumerate(op.TABLE):
        if not row.fold or not (TEMPLATES[opcode] or opcode in (op.UBFE, op.SBFE, op.BFI, op.FROUND)):
            continue
        names = [*row.operands, row.result]
        # Capitals are tied to each other, and small letters are free.
        keys = [name if name.isupper() else f"{name} {at}" for at, name in enumerate(names)]
        choices = {
            key: CLASSES.get(name, CLASSES.get(name.upper(), name)).split()
            for key, name in zip(keys, names, strict=True)
        }
        for chosen in itertools.product(*choices.values()):
            signature = [dict(zip(choices, chosen, strict=True))[key] for key in keys]
            if opcode != op.FCONVERT or signature[0] != signature[1]:
                yield pytest.param(opcode, signature, id="-".join([row.name, *signature]))


def width(type):
    return types.width_of(types.NAMES.index(type))


def operands_for(opcode, names, generator):
    """They stay within what the passes leave to the host."""
    operands = [generator.choice(SAMPLES[name]) for name in names]
    if opcode in (op.SHL, op.SHR, op.SAR):
        operands[1] %= width(names[0])
    elif opcode in (op.UBFE, op.SBFE, op.BFI):
        operands[-2:] = generator.choice([(0, 32), (31, 1), (4, 0), (8, 16)])
    elif opcode in (op.F2U, op.F2S):
        operands[0] = floats.from_python(generator.choice([0.9, 3.5, 1e9]), width(names[0]))
    elif opcode == op.FROM_HALF:
        operands[0] = generator.choice([0x1234_3C00, 0xC500, 0x7C00])
    return operands


def literal(type, bits):
    spellings = {"bool": "true" if bits else "false", "u32": hex(bits), "u64": f"{bits:#x}l"}
    return spellings.get(type, f"{bits:#x}.{type}")


def loaded(name, type, offset):
    low = f"{name}l: u32 = load_constant[bank=1] {offset};"
    if width(type) == 64:
        high = f"{name}h: u32 = load_constant[bank=1] {offset + 4};"
        return f"{low} {high} {name}: {type} = pack {name}l, {name}h;"
    return low + (
        f"{name}: bool = ine {name}l, 0;" if type == "bool" else f"{name}: {type} = bitcast {name}l;"
    )


def stored(name, type, offset):
    if width(type) == 64:
        halves = f"{name}l: u32 = low {name}; {name}h: u32 = high {name};"
        return f"{halves} store[{OUT}] {offset}, _, {name}l; store[{OUT}] {offset + 4}, _, {name}h;"
    word = f"select {name}, 1, 0" if type == "bool" else f"bitcast {name}"
    return f"{name}l: u32 = {word}; store[{OUT}] {offset}, _, {name}l;"


@pytest.mark.parametrize(("opcode", "signature"), list(signatures()))
def test_an_opcode_gives_its_value_on_registers_and_on_constants(device, opcode, signature):
    *names, result = signature
    row, generator = op.TABLE[opcode], random.Random(opcode)
    text, bank, expected = "b0:;", [], []
    for case in range(6):
        operands, written = operands_for(opcode, names, generator), []
        for index, (name, bits) in enumerate(zip(names, operands, strict=True)):
            if (case + index) % 3:
                written.append(f"%v{case}_{index}")
                text += loaded(written[-1], name, 4 * len(bank))
                bank += [bits & WORD, bits >> 32]
            else:
                written.append(literal(name, bits))
        text += f"%r{case}: {result} = {row.name} {', '.join(written)};" + stored(
            f"%r{case}", result, 8 * case
        )
        constants = op.Constants(*[*operands, 0, 0, 0][:4], width(names[0]), width(result), 0)
        expected.append(int(row.fold(constants)) % (1 << width(result)))

    def comparable(bits):
        number = floats.to_python(bits, width(result)) if result[0] == "f" else bits
        return "nan" if number != number else number if opcode == op.SATURATE else bits

    got = run(device, text + "return", 12, bank)
    assert [comparable(got[at] | got[at + 1] << 32) for at in range(0, 12, 2)] == list(
        map(comparable, expected)
    )


def test_a_float_constant_keeps_its_bits(device):
    generator = random.Random(1)
    edges = [0x0080_0000, 0x7F7F_FFFF, 0x4B80_0000, 0x3DCC_CCCD, 0x4E6E_6B28, 0x8000_0000, 0xFF80_0000]
    singles = [*edges, *(generator.randrange(1, 255) << 23 | generator.getrandbits(23) for _ in range(100))]
    products = "".join(
        f"%p{n}: f32 = fmul %one, {bits:#x}.f32;" + stored(f"%p{n}", "f32", 4 * n)
        for n, bits in enumerate(singles)
    )
    assert run(device, f"b0:; {loaded('%one', 'f32', 0)} {products} return", len(singles), [1.0]) == singles


# Registers.


def registers_in(text):
    return len(set(re.findall(r"\b[RD][1-9]\d*", translate(text).code)))


def test_a_register_is_free_after_its_last_use():
    chain = "".join(f"%{n + 1}: u32 = imul %{n}, %{n};" for n in range(100))
    assert registers_in(f"b0:; %0: u32 = load_constant 0; {chain} {stores('%100')} return") == 2


def test_views_share_a_register_and_unused_results_take_none():
    text = f"""b0:; %v: u32x4 = load[space=buffer size=16] 0; %f: f32x4 = bitcast %v
        %z: f32 = extract[element=2] %f; %u: u32 = bitcast %z; %old: u32 = atomic[{OUT}] 0, _, %u; return"""
    assert registers_in(text) == 1
    assert "ATOMB.ADD.U32 R0.x, R1.z, s0[0];" in translate(text).code


def test_a_register_that_is_still_held_at_the_end_fails_the_compile(monkeypatch):
    if not registers.__file__.endswith(".py"):
        pytest.skip("compiled classes cannot be patched")
    monkeypatch.setattr(registers._File, "release", lambda self, number: None)
    with pytest.raises(AssertionError, match="still held"):
        translate(f"b0:; %0: u32 = load_constant 0; {stores('%0')} return")


def test_an_immediate_that_needs_a_register_overwrites_no_operand(device):
    text = f"""b0:; %u: u32 = load_constant[bank=1] 0; %f: f32 = bitcast %u; %g: f32 = fneg %f
        %low: f32 = fmin %f, 0x7f800000.f32; %high: f32 = fmax %g, 0xff800000.f32
        %a: u32 = bitcast %low; %b: u32 = bitcast %high; {stores("%a", "%b")} return"""
    assert words(*run(device, text, 2, [2.5])) == words(2.5, -2.5)


def loop(phis, body, after, before=""):
    """It makes as many trips as bank 1 says."""
    return f"""b0:; %trips: u32 = load_constant[bank=1] 0; {before}; jump b1
        b1:; %i: u32 = phi b0: 0, b2: %next; {phis}; {body}
        %next: u32 = iadd %i, 1; %more: bool = ult %next, %trips; branch %more, b2, b3
        b2:; jump b1; b3:; {after}; return"""


@pytest.mark.parametrize(("trips", "expected"), [(1, [1, 2, 3, 0]), (2, [2, 3, 1, 1]), (6, [3, 1, 2, 5])])
def test_phis_rotate_and_keep_their_last_value(device, trips, expected):
    phis = "%a: u32 = phi b0: 1, b2: %b; %b: u32 = phi b0: 2, b2: %view; %c: u32 = phi b0: 3, b2: %a"
    body = "%f: f32 = bitcast %c; %view: u32 = bitcast %f"
    assert run(device, loop(phis, body, stores("%a", "%b", "%c", "%i")), 4, [trips]) == expected


def test_long_and_vector_phis_swap_and_are_read_before_they_change(device):
    phis = """%a: u64 = phi b0: 0x100000002l, b2: %b; %b: u64 = phi b0: 0x300000004l, b2: %a
        %v: u32x2 = phi b0: %one, b2: %w; %w: u32x2 = phi b0: %two, b2: %v; %s: u32 = phi b0: 0, b2: %y"""
    before = "%one: u32x2 = vector 10, 11; %two: u32x2 = vector 20, 21"
    after = "%high: u32 = high %a; %low: u32 = low %b;" + stores("%high", "%low", "%y", "%s")
    assert run(device, loop(phis, "%y: u32 = extract[element=1] %v", after, before), 4, [4]) == [3, 2, 21, 11]


def test_a_phi_that_only_another_phi_reads_keeps_its_register(device):
    phis = "%hidden: u32 = phi b0: 50, b2: %square; %seen: u32 = phi b0: 60, b2: %hidden"
    body = "%double: u32 = iadd %i, %i; %square: u32 = imul %double, %double"
    assert run(device, loop(phis, body, stores("%seen")), 1, [5]) == [16]


def test_values_last_read_in_a_nested_loop_live_through_it(device):
    text = f"""b0:; %step: u32 = load_constant[bank=1] 0; jump b1
        b1:; %i: u32 = phi b0: 0, b5: %i1; %outer: u32 = phi b0: 0, b5: %sum; %i1: u32 = iadd %i, 1; jump b2
        b2:; %j: u32 = phi b1: 0, b3: %j1; %inner: u32 = phi b1: %outer, b3: %sum
        %term: u32 = imul %i, %step; %sum: u32 = iadd %inner, %term
        %j1: u32 = iadd %j, 1; %x: u32 = imul %j1, 5; %y: u32 = iadd %x, %j1; %z: u32 = iadd %x, %y
        %again: bool = ult %z, 44; branch %again, b3, b4; b3:; jump b2
        b4:; %p: u32 = imul %i1, 3; %q: u32 = iadd %p, %i1; %more: bool = ult %q, 12; branch %more, b5, b6
        b5:; jump b1; b6:; {stores("%sum")} return"""
    assert run(device, text, 1, [7]) == [sum(4 * 7 * i for i in range(3))]


def test_a_loop_with_no_way_out_still_loads():
    glasm.check(translate(f"b0:; jump b1; b1:; {stores(1)} jump b1").code)


def test_flags_of_an_unused_sum_need_no_masked_write(device):
    body = "IADD RZ.CC, R0, R1; IADD.X R2, RZ, RZ"
    inputs = [[WORD, 1], [1, 2], [WORD, WORD]]
    assert [row[2] for row in compute(device, body, inputs)] == [1, 0, 1]
    code = compile_pipeline(compute_job(body, inputs), "glasm")[0].code
    assert not re.search(r"\((EQ|NE|CF|OF|SF)\b.*\),", code)
    assert code == compile_pipeline(compute_job(body, inputs), "glasm")[0].code


# Memory.


def test_pointers_are_checked_against_the_size(device):
    text = f"""b0:; %far: u32 = load_constant[bank=1] 0; store[{OUT}] 14, _, 9; store[{OUT}] %far, _, 8
        %last: u32 = load[{OUT}] 12; %beyond: u32 = load[{OUT}] %far; %old: u32 = atomic[{OUT}] %far, _, 1
        %v: u32x4 = load[space=buffer size=16] 0xfffffff0; %w: u32 = extract[element=3] %v
        %both: u32 = or %old, %w; {stores("%last", "%beyond", "%both")} return"""
    assert run(device, text, 4, [0x10000], pointers=True) == [9, 0, 0, 9]


@pytest.mark.parametrize("size", [64, 40_000])
def test_local_memory_holds_each_word(device, size):
    local = "space=local size=4"
    body = f"%at: u32 = imul %i, 4; %end: u32 = iadd %at, {size - 32}; store[{local}] %end, _, %i"
    after = "".join(f"%r{n}: u32 = load[{local}] {size - 32 + 4 * n};" for n in range(8))
    text = f".local_bytes {size};" + loop("", body, after + stores(*(f"%r{n}" for n in range(8))))
    assert run(device, text, 8, [8]) == list(range(8))


@pytest.mark.parametrize(
    ("operation", "pointers", "old", "value", "new"),
    [
        ("smin", False, 5, 0xFFFF_FFFE, 0xFFFF_FFFE),
        ("increment", True, 5, 5, 0),
        ("decrement", False, 0, 7, 7),
        ("float_add", True, 0x3F80_0000, 0x4000_0000, 0x4040_0000),
        ("float_add", False, 5, 5, 0),
        ("float_add", True, 5, 5, 0),
        ("halves_add", False, 0x3C00_4000, 0x4400_3C00, 0x4500_4200),
        ("halves_min", False, 0x3C00_4000, 0x4400_3C00, 0x3C00_3C00),
    ],
)
def test_atomics_give_the_old_word_and_leave_the_new(device, operation, pointers, old, value, new):
    text = f"b0:; {stores(old)} %old: u32 = atomic[{OUT} operation={operation}] 0, _, {value};"
    assert run(device, f"{text} store[{OUT}] 4, _, %old; return", 2, pointers=pointers) == [new, old]
