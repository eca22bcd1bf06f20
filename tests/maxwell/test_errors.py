"""Bad code is refused, with its place. Nothing else goes wrong, whatever the code is."""

import random
import struct

import pytest
from guest import compute_job
from spirv.tools import validate

import shaderlift
from shaderlift import Profile, Shader, ShaderError
from shaderlift.ir.verify import verify
from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.maxwell.isa.decoder import ENCODINGS, decode
from shaderlift.maxwell.isa.layout import signed_word
from shaderlift.maxwell.lift.table import LIFTERS, REFUSED
from shaderlift.maxwell.roles import CALL, role_of
from shaderlift.model import Snapshot
from shaderlift.passes.order import PASSES

USE = "STL [RZ], R0; EXIT"
TABLE = Snapshot({1: struct.pack("<2I", 0, 0x7000)})


def shader_of(code, **state):
    return Shader(arch="maxwell", stage="compute", code=code, file="k.bin", **{"local_bytes": 64, **state})


def refusal(code, **state):
    with pytest.raises(ShaderError) as caught:
        shaderlift.compile(shader_of(code, **state))
    return caught.value


@pytest.mark.parametrize(
    ("text", "address", "instruction", "reason"),
    [
        ("NOP; .word 0xffffffffffffffff; EXIT", 0x10, "ffffffffffffffff", "not an instruction"),
        ("NOP; BPT.TRAP; EXIT", 0x10, "BPT", "not supported"),
        ("NOP; NOP; MOV R0, R1", 0x18, "MOV R0, R1", "runs off the end"),
        ("NOP; NOP; @P0 EXIT", 0x18, "EXIT", "runs off the end"),
        ("BRA 0x1000", 0x8, "BRA", "0x1000 lies outside"),
        ("BRA 0xc; EXIT", 0x8, "BRA", "0xc lies outside"),
        ("JMP 0xfffffff8", 0x8, "JMP", "outside"),
        ("SSY 0x1000; SYNC", 0x10, "SYNC", "outside"),
        ("SYNC", 0x8, "SYNC", "no SSY"),
        ("SSY a; BRK; a: EXIT", 0x10, "BRK", "no PBK"),
        ("PBK a; SSY a; BRK; a: SYNC", 0x28, "SYNC", "no SSY"),
        ("RET", 0x8, "RET", "no PRET or CAL"),
        ("f: @P0 EXIT; CAL f; RET", 0x10, "CAL", "recursion"),
        ("a: SSY a; BRA a", 0x8, "SSY", "without bound"),
        ("BRX R0", 0x8, "BRX", "does not come from a table"),
        ("@P0 LDC R0, c[0x1][0x0]; BRX R0; EXIT", 0x10, "BRX", "does not come from a table"),
        ("LDC.U8 R0, c[0x1][0x0]; BRX R0; EXIT", 0x10, "BRX", "does not come from a table"),
        ("LDC R0, c[0x3][0x0]; BRX R0; EXIT", 0x10, "BRX", "contents are not known"),
        ("LDC R0, c[0x1][0x4]; BRX R0; EXIT", 0x10, "BRX", "outside"),
        ("LDC R0, c[0x1][R1+-0x8]; BRX R0; EXIT", 0x10, "BRX", "outside its bank"),
        (f"MOV R0, c[0x1f][0x0]; {USE}", 0x8, "MOV", "no constant bank 31"),
        (f"S2R R0, SR_VIRTID; {USE}", 0x8, "S2R", "not known"),
        (f"LDS R0, [RZ]; {USE}", 0x8, "LDS", "has none"),
        (f"ALD R0, a[0x80]; {USE}", 0x8, "ALD", "compute shader cannot"),
        ("BAR.ARV 0x0, 0x20; EXIT", 0x8, "BAR", "whole group"),
    ],
)
def test_a_refusal_names_its_place(text, address, instruction, reason):
    error = refusal(assemble(text), environment=TABLE)
    assert (error.file, error.address) == ("k.bin", address)
    assert instruction in error.instruction
    assert reason in error.message


def test_code_that_is_cut_short():
    code = assemble(f"NOP; NOP; MOV R0, 0x1; {USE}")
    for size in range(0x38):
        assert refusal(code[:size]).file == "k.bin"
    assert "middle of an instruction" in str(refusal(code[:0x2C]))


def test_an_unknown_value_that_nothing_uses_is_no_fault():
    validate(shaderlift.compile(shader_of(assemble("S2R R0, SR_VIRTID; EXIT"))).code)


def test_every_instruction_is_lifted_or_has_a_reason():
    mnemonics = {encoding.mnemonic for encoding in ENCODINGS if role_of(encoding.index) < CALL}
    assert mnemonics - LIFTERS.keys() == REFUSED.keys()


def random_word(rng, encoding):
    """Sparse bits mostly name the low registers, which hold data."""
    for _ in range(50):
        noise = rng.getrandbits(64) & ~rng.choice((0, 0x7E00_0FC0_FCFC))
        word = noise & ~encoding.row.mask | encoding.row.bits
        if decode(signed_word(word)) is encoding:
            return word
    return encoding.row.bits


def translated(shader, profile):
    """None if it is refused. The IR must be valid by the end."""
    programs = []
    try:
        output = shaderlift.compile(shader, profile=profile, passes=[*PASSES, programs.append])
    except ShaderError as error:
        assert error.address is not None and error.instruction, error
        return None
    verify(programs[0].fn)
    assert output.reflection.stage == "compute"
    return output.code


PROFILES = [
    Profile(),
    Profile(float_mode="exact", fused_fma=False, subgroup_size=64),
    Profile.preset("minimal"),
]
MARK = 0x0123_4567_89AB_CDEF


def check_all(codes, rng):
    banks = Snapshot({bank: bytes(64) for bank in range(18)})
    modules = [
        translated(shader_of(c, environment=banks, shared_bytes=64), rng.choice(PROFILES)) for c in codes
    ]
    modules = [module for module in modules if module]
    assert len(modules) > len(codes) // 4
    for module in rng.sample(modules, 12):
        validate(module)


def test_random_instructions():
    rng = random.Random(0)
    frame = assemble(
        f"LDL.128 R0, [RZ]; R2P PR, R3, 0x7f; .word {MARK:#x}; P2R R3, PR, R3, 0x7f; STL.128 [RZ], R0; EXIT"
    )
    mark = struct.pack("<Q", MARK)
    check_all([frame.replace(mark, struct.pack("<Q", random_word(rng, row))) for row in ENCODINGS], rng)


def test_mutated_programs():
    rng = random.Random(1)
    body = """PBK end; top: PCNT top; ISETP.LT.AND P0, PT, R0, R1, PT; @P0 BRK; SSY join; @P1 BRA other
        CAL f; SYNC; other: IMNMX.U32 R4, R2, 0x1, PT; SHL R4, R4, 0x2; LDC R4, c[0x1][R4]; BRX R4
        STS.U8 [R0], R1; SYNC; join: IADD R0.CC, R0, R2; @P0 CONT; BRA CC.EQ, out; CONT; out: BRK
        f: FFMA R1, R0, R1, R2; @P0 RET; SHFL.BFLY P1, R2, R1, 0x1, 0x1f; RET; end: NOP"""
    original = compute_job(body, [[0]]).shaders[0].code
    codes = []
    for _ in range(120):
        code = bytearray(original)
        for _ in range(rng.randint(1, 3)):
            at, other = rng.randrange(56, len(code), 8), rng.randrange(8, len(code), 8)
            if rng.random() < 0.3:
                code[at : at + 8] = code[other : other + 8]
            else:
                code[at + rng.randrange(8)] ^= 1 << rng.randrange(8)
        codes.append(bytes(code))
    check_all(codes, rng)
