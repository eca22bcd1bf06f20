"""What the stages of geometry and tessellation declare, and what their registers hold at first.

An invocation behaves as if its vertex, primitive or patch were the first in every ring and in LDS.
"""

from dataclasses import replace
from typing import Final

from shaderlift.gcn.entry import load_user_data, set_up_scratch
from shaderlift.gcn.graphics_entry import set_up_vertex
from shaderlift.gcn.isa.operands import VGPR
from shaderlift.gcn.lift.machine import Machine
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.handles import Value
from shaderlift.ir.program import VERTICES_OF, Program
from shaderlift.ir.types import U32
from shaderlift.model import ShaderError
from shaderlift.model.gcn_stages import hardware_stage, input_primitive_of, required, tessellation_of

# Fields of the second PGM_RSRC register. The LS has others there.
_OFF_CHIP_ENABLED: Final = 1 << 7
_GROUP_INFO_ENABLED: Final = 1 << 8

_ON_CHIP: Final = 3 << 21  # of VGT_GS_MODE
_OUTPUT_PRIMITIVES: Final = ("points", "line_strip", "triangle_strip")
_VERTEX_REGISTERS: Final = (0, 1, 3, 4, 5, 6)


def set_up_stage(m: Machine) -> None:
    program = m.program
    hardware = hardware_stage(program.shader)
    rsrc2_name = f"SPI_SHADER_PGM_RSRC2_{hardware}"
    if hardware in ("HS", "ES", "GS") and program.shader.user_data is None:
        required(program.shader.registers, rsrc2_name)  # A guess would misplace the ring's offset.
    number = load_user_data(m, rsrc2_name)
    for value in _system_sgprs(m, hardware, program.shader.registers.get(rsrc2_name, 0)):
        m.set_variable(number, value)
        number += 1
    set_up_scratch(m, rsrc2_name, number)

    if program.stage == "vertex":
        set_up_vertex(m)
        if hardware == "LS":
            m.set_variable(VGPR + 2, m.variable(VGPR + 1))
            m.set_variable(VGPR + 1, _place(m))
    elif program.stage == "geometry":
        _declare_geometry(program)
        for vertex in range(VERTICES_OF[program.input_primitive]):
            m.set_variable(VGPR + _VERTEX_REGISTERS[vertex], _place(m, vertex))
        m.set_variable(VGPR + 2, m.ir.input(v.PRIMITIVE))
        m.set_variable(VGPR + 7, m.ir.input(v.INVOCATION))
    else:
        _declare_tessellation(program)
        for number, value in enumerate(_patch_vgprs(m)):
            m.set_variable(VGPR + number, value)


def set_up_copy(m: Machine) -> None:
    load_user_data(m, "SPI_SHADER_PGM_RSRC2_VS")
    m.set_variable(VGPR, _place(m))


def _place(m: Machine, imm: int = 0) -> Value:
    return m.ir.build(op.RING_PLACE, U32, imm)


def _system_sgprs(m: Machine, hardware: str, rsrc2: int) -> list[Value]:
    """Those between the user data and the scratch offset."""
    ring, unknown = _place(m), m.unknown(U32)
    if hardware == "LS":
        return []
    if hardware == "GS":
        return [ring, m.ir.u32(0)]  # The second only names the wave in its messages.
    off_chip = [_place(m, attr.OFF_CHIP)] if rsrc2 & _OFF_CHIP_ENABLED else []
    if hardware == "HS":
        return [*off_chip, ring, *([unknown] if rsrc2 & _GROUP_INFO_ENABLED else [])]
    if hardware == "ES":
        return [*off_chip, unknown, ring] if off_chip else [ring]
    return [unknown, *off_chip] if off_chip else []


def _patch_vgprs(m: Machine) -> list[Value]:
    ir = m.ir
    if m.program.stage == "tess_control":
        return [ir.input(v.PRIMITIVE), ir.shl(ir.input(v.INVOCATION), ir.u32(8))]
    return [ir.input(v.TESS_COORD, 0), ir.input(v.TESS_COORD, 1), ir.u32(0), ir.input(v.PRIMITIVE)]


def _declare_tessellation(program: Program) -> None:
    mode = tessellation_of(program.shader.registers)
    program.runtime = replace(program.runtime, tessellation=program.runtime.tessellation or mode)


def _declare_geometry(program: Program) -> None:
    registers = program.shader.registers
    if registers.get("VGT_GS_MODE", 0) & _ON_CHIP:
        raise ShaderError("VGT_GS_MODE asks for on-chip geometry, which is not supported")
    primitive = program.runtime.input_primitive or input_primitive_of(registers)
    if primitive is None:
        program.assume("the geometry shader's input is triangles")
    program.input_primitive = primitive or "triangles"
    output = required(registers, "VGT_GS_OUT_PRIM_TYPE") & 63
    if output >= len(_OUTPUT_PRIMITIVES):
        raise ShaderError(f"VGT_GS_OUT_PRIM_TYPE has the reserved value {output}")
    program.output_primitive = _OUTPUT_PRIMITIVES[output]
    if "VGT_GS_INSTANCE_CNT" not in registers:
        program.assume("the geometry shader runs once for each primitive")
    instancing = registers.get("VGT_GS_INSTANCE_CNT", 0)
    program.invocations = max(instancing >> 2 & 127, 1) if instancing & 1 else 1
