import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from spirv.tools import assemble, disassemble, validate

from shaderlift.spirv import Builder, Id, spv

LAST_CORE_OPCODE = spv.OpPtrDiff  # later ones come from extensions, which old tools do not know


def test_the_manuals_example_is_a_valid_loop():
    manual = (Path(__file__).parents[2] / "docs" / "spirv.md").read_text()
    example = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], example)
    validate(example["code"])
    phi = "%{index} = OpPhi %{uint} %{zero} %{entry} %{next_index} %{body}"
    assert phi.format(**example) in disassemble(example["code"])


def test_every_opcode_has_a_method():
    names = [name for name in vars(spv) if name.startswith(("Op", "GLSLstd450"))]
    assert len(names) > 900
    assert [name for name in names if not hasattr(Builder, name)] == []


def call_with_samples(b, name):
    """Call a method with its required operands. Returns the ids that it got, in order."""
    uint = b.OpTypeInt(32, 0)
    arguments, ids = [], []
    for parameter in inspect.signature(getattr(b, name)).parameters.values():
        if parameter.default is not parameter.empty or parameter.kind is parameter.VAR_POSITIONAL:
            continue
        if parameter.annotation is Id:
            ids.append(uint if parameter.name == "result_type" else b.OpConstant(uint, 100 + len(ids)))
            arguments.append(ids[-1])
        else:
            special = {"mode": spv.ExecutionModeOriginUpperLeft, "opcode": spv.OpIAdd, "width": 32}
            zero = "GLSL.std.450" if parameter.annotation is str else 0
            arguments.append(special.get(parameter.name, zero))
    if name == "OpSpecConstantOp":
        ids += [uint, uint]
        arguments += [uint, uint]
    getattr(b, name)(*arguments)
    return ids


def test_instructions_agree_with_khronos_tools():
    b = Builder()
    names = [
        name
        for name, number in vars(spv).items()
        if name.startswith("GLSLstd450") or (name.startswith("Op") and number <= LAST_CORE_OPCODE)
    ]
    names.remove("OpExtInst")  # each GLSL.std.450 method emits one
    given = {name: call_with_samples(b, name) for name in names}
    lines = disassemble(b.assemble())
    found = set()
    for line in lines:
        line = re.sub(r"OpExtInst (%\d+) %\d+ (\w+)", r"GLSLstd450\2 \1", line.split(" = ")[-1])
        found.add((line.split()[0], *map(int, re.findall(r"%(\d+)", line))))
    assert [name for name, ids in given.items() if (name, *ids) not in found] == []
    assert assemble(lines)[20:] == b.assemble()[20:]


def test_operands_of_each_kind():
    b = Builder()
    long = b.OpTypeInt(64, 1)
    x = b.OpConstant(long, -2)
    b.OpName(x, "größe")
    b.OpSwitch(x, x, (-1 << 40, x))
    b.OpCopyMemory(x, x, (spv.MemoryAccessAlignedMask, 4), spv.MemoryAccessAlignedMask, 8)
    b.OpImageFetch(long, x, x, spv.ImageOperandsLodMask | spv.ImageOperandsSampleMask, x, x)
    b.OpPhi(long, (x, long))
    assert disassemble(b.assemble()) == [
        'OpName %2 "größe"',
        "%1 = OpTypeInt 64 1",
        "%2 = OpConstant %1 -2",
        "OpSwitch %2 %2 -1099511627776 %2",
        "OpCopyMemory %2 %2 Aligned 4 Aligned 8",
        "%3 = OpImageFetch %1 %2 %2 Lod|Sample %2 %2",
        "%4 = OpPhi %1 %2 %1",
    ]


@pytest.mark.parametrize(
    ("declaration", "value"),
    [
        ("OpTypeInt 16 1", -3),
        ("OpTypeInt 16 0", 65535),
        ("OpTypeInt 64 0", 2**64 - 1),
        ("OpTypeFloat 16", -1.5),
        ("OpTypeFloat 32", 3),
        ("OpTypeFloat 32", -0.0),
        ("OpTypeFloat 64", 0.1),
    ],
)
def test_constants_are_encoded_for_their_type(declaration, value):
    b = Builder()
    name, *operands = declaration.split()
    scalar = getattr(b, name)(*map(int, operands))
    assert b.OpConstant(scalar, value) == b.OpConstant(scalar, value)
    assert b.assemble()[20:] == assemble([f"%1 = {declaration}", f"%2 = OpConstant %1 {value}"])[20:]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda b: b.OpConstant(b.OpTypeInt(8, 0), 256), "integer of 8 bits"),
        (lambda b: b.OpConstant(b.OpTypeInt(32, 0), 0.5), "integer of 32 bits"),
        (lambda b: b.OpConstant(b.OpTypeFloat(16), 1e9), "too large"),
        (lambda b: b.OpConstant(b.OpTypeBool(), 1), "integer or floating-point type"),
        (lambda b: b.OpDecorate(1, spv.DecorationOffset, 1 << 32), "does not fit"),
        (lambda b: b.OpSource(0, 0, None, "text"), "left out"),
        (lambda b: b.OpString("a\0b"), "zero character"),
        (lambda b: b.OpString("a" * 300_000), "65535 words"),
    ],
)
def test_what_cannot_be_encoded_is_refused(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake(Builder())


def test_the_word_level_layer_does_not_load_the_methods():
    script = "import sys, shaderlift.spirv.module; print('shaderlift.spirv.instructions' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
