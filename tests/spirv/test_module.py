import random

import pytest
from librt.vecs import vec
from mypy_extensions import i64
from spirv.tools import disassemble, validate

from shaderlift.spirv import Module, spv


def ids(*items):
    return vec[i64](items)


def test_calls_in_any_order_give_a_valid_module():
    m = Module(0x10500)
    void, uint, real = m.type_void(), m.type_int(32, False), m.type_float(32)
    helper = m.new_id()
    local = m.type_pointer(spv.StorageClassFunction, real)

    main = m.begin_function(void, m.type_function(void, ids()))
    entry, last = m.new_id(), m.new_id()
    m.label(entry)
    value = m.op(spv.OpFunctionCall, real, ids(helper, m.constant(real, 0x3F800000)))
    m.void1(spv.OpBranch, last)
    m.label(last)
    phi = m.deferred_phi(real, ids(0))
    m.void2(spv.OpStore, m.variable(local, spv.StorageClassFunction), phi)
    m.void0(spv.OpReturn)
    m.end_function()

    m.begin_function(real, m.type_function(real, ids(real)), result=helper)
    x = m.parameter(real)
    m.label(m.new_id())
    y = m.glsl3(spv.GLSLstd450Fma, real, x, m.glsl1(spv.GLSLstd450FAbs, real, x), m.undef(real))
    z = m.op1(spv.OpLoad, real, m.variable(local, spv.StorageClassFunction, m.constant_null(real)))
    m.void1(spv.OpReturnValue, m.glsl2(spv.GLSLstd450FMin, real, y, z))
    m.end_function()

    m.patch_phi(phi, 0, value)
    m.patch_phi_label(phi, 0, entry)
    size = m.spec_constant(uint, 4, 0)
    m.spec_constant_composite(m.type_vector(uint, 2), ids(size, size))
    block = m.type_struct(ids(m.type_array(real, m.spec_constant_op(uint, spv.OpIAdd, ids(size, size)))))
    shared = m.variable(m.type_pointer(spv.StorageClassWorkgroup, block), spv.StorageClassWorkgroup)
    flag = m.spec_constant(m.type_bool(), 1, 1)
    m.type_sampled_image(m.type_image(real, spv.Dim2D, 0, 0, 0, 1, spv.ImageFormatUnknown))
    m.member_name(block, 0, "data")
    m.name(main, "main")
    m.execution_mode(main, spv.ExecutionModeLocalSize, 8, 4, 2)
    m.entry_point(spv.ExecutionModelGLCompute, main, "main", ids(shared))
    for _ in range(2):
        m.memory_model(spv.AddressingModelLogical, spv.MemoryModelGLSL450)
        m.extension("SPV_KHR_storage_buffer_storage_class")
        m.capability(spv.CapabilityShader)

    validate(m.assemble())
    lines = disassemble(m.assemble())
    assert len(set(lines[:5])) == 5
    assert lines[5] == f"OpExecutionMode %{main} LocalSize 8 4 2"
    assert f"%{phi} = OpPhi %{real} %{value} %{entry}" in lines
    assert f"%{flag} = OpSpecConstantTrue %{m.type_bool()}" in lines


def test_declarations_share_an_id_exactly_when_equal():
    m = Module(0x10500)
    generator = random.Random(1)
    seen = {}

    def pick():
        return generator.choice([1, 2, 3, 0xFFFF, 0x1000000, 0x80000000, 0xFFFFFFFF])

    for _ in range(3000):
        a, b, c = generator.randint(1, 3), pick(), pick()
        parts = tuple(pick() for _ in range(generator.randint(0, 3)))
        stride = generator.choice([0, 4, 16])
        for key, result in [
            (("32", a, b), m.constant(a, b)),
            (("64", a, b, c), m.constant64(a, b << 32 | c)),
            (("null", a), m.constant_null(a)),
            (("composite", a, parts), m.constant_composite(a, ids(*parts))),
            (("function", a, parts), m.type_function(a, ids(*parts))),
            (("array", a, b, stride), m.type_array(a, b, stride)),
        ]:
            assert seen.setdefault(key, result) == result
    assert len(set(seen.values())) == len(seen)


def test_signed_and_unsigned_patterns_are_one_constant():
    m = Module(0x10500)
    uint, ulong = m.type_int(32, False), m.type_int(64, False)
    assert m.constant(uint, -1) == m.constant(uint, 2**32 - 1)
    assert m.constant64(ulong, -1) == m.constant64(ulong, 2**64 - 1)
    assert disassemble(m.assemble())[2:] == [
        f"%3 = OpConstant %1 {2**32 - 1}",
        f"%4 = OpConstant %2 {2**64 - 1}",
    ]


def test_a_stride_is_decorated_once_and_structs_are_fresh():
    m = Module(0x10500)
    real = m.type_float(32)
    array = m.type_runtime_array(real, 4)
    assert m.type_runtime_array(real, 4) == array != m.type_runtime_array(real)
    assert m.type_struct(ids(array)) != m.type_struct(ids(array))
    decorations = [line for line in disassemble(m.assemble()) if "Decorate" in line]
    assert decorations == [f"OpDecorate %{array} ArrayStride 4"]


def test_a_phi_must_be_patched_in_full():
    m = Module(0x10500)
    phi = m.deferred_phi(m.type_bool(), ids(7, 0))
    m.patch_phi(phi, 0, 5)
    m.patch_phi(phi, 0, 6)
    with pytest.raises(ValueError, match=f"value 1 of phi %{phi} was never patched"):
        m.assemble()
    m.patch_phi(phi, 1, 70000)
    with pytest.raises(ValueError, match=f"label 1 of phi %{phi} was never patched"):
        m.assemble()
    with pytest.raises(ValueError, match="no operand 2"):
        m.patch_phi(phi, 2, 5)
    with pytest.raises(ValueError, match="not a deferred phi"):
        m.patch_phi(m.type_bool(), 0, 5)
    m.patch_phi_label(phi, 1, 8)
    assert disassemble(m.assemble())[-1] == f"%{phi} = OpPhi %1 %6 %7 %70000 %8"
