"""The text must assemble, by Khronos's assembler, to the module that it came from."""

import re
from itertools import count
from pathlib import Path

import pytest
from guest import compute_job
from spirv import tools

import shaderlift
from shaderlift.spirv import Builder
from shaderlift.spirv.disassembler import disassemble

EXAMPLES = Path(__file__).parents[2] / "examples"
BODY = """
    MOV32I R4, 0x7fc12345; FMNMX R0, R0, R4, PT; FADD32I R1, R1, -INF; FMUL32I R1, R1, 0x7f7fffff
    DADD R2, R2, -0.5; LDG.E.U8 R0, [R2]; STS [R0], R1; BAR.SYNC 0x0; SHFL.IDX PT, R0, R0, R1, 0x1f
"""


def renumbered(code):
    numbers, fresh = {}, count()
    text = "\n".join(tools.disassemble(code))
    return re.sub(r"%\d+", lambda id: f"%{numbers.setdefault(id[0], next(fresh))}", text)


@pytest.mark.parametrize(
    "shader",
    [
        *shaderlift.load(EXAMPLES / "ray_marching.vert.dksh"),
        *shaderlift.load(EXAMPLES / "control_flow.cubin"),
        *compute_job(BODY, [[0]], shared_bytes=64).shaders,
    ],
)
def test_text_assembles_back(shader):
    code = shaderlift.compile(shader, debug_info=True).code
    assert renumbered(tools.assemble(disassemble(code))) == renumbered(code)


def test_names_are_readable_and_distinct():
    b = Builder()
    number = b.OpConstant(b.OpTypeFloat(32), -0.1)
    b.OpName(b.OpTypeStruct(b.OpTypeInt(32, 1)), '1 "a"')
    b.OpTypeStruct()
    b.OpConstantComposite(b.OpTypeVector(b.OpTypeFloat(32), 2), number, number)
    assert disassemble(b.assemble()) == [
        r'OpName %id1__a_ "1 \"a\""',
        "%f32 = OpTypeFloat 32",
        "%f32_n0_1 = OpConstant %f32 -0.1",
        "%i32 = OpTypeInt 32 1",
        "%id1__a_ = OpTypeStruct %i32",
        "%struct_5 = OpTypeStruct",
        "%f32x2 = OpTypeVector %f32 2",
        "%7 = OpConstantComposite %f32x2 %f32_n0_1 %f32_n0_1",
    ]
