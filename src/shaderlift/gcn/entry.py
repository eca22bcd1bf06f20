"""What the registers hold at the first instruction."""

from typing import Final

from mypy_extensions import i64

from shaderlift.gcn.graphics_entry import is_covered, set_up_pixel, set_up_vertex
from shaderlift.gcn.isa import operands as o
from shaderlift.gcn.lift.machine import USER_DATA_BANK, Machine
from shaderlift.ir import opcodes as op
from shaderlift.ir import variables
from shaderlift.ir.types import U32, U64
from shaderlift.model import Shader
from shaderlift.model.gcn_stages import hardware_stage

_USUAL_USER_SGPRS: Final = 16
_SCRATCH_ENABLED: Final = 1
_GROUP_ID_ENABLED: Final = 1 << 7  # for x; y and z follow
_GROUP_INFO_ENABLED: Final = 1 << 10
_LAST_THREAD_ID_SHIFT: Final = 11


def rsrc1_name_of(shader: Shader) -> str:
    """Each hardware stage has its own, and a shader may be given those of a whole pipeline."""
    if shader.stage == "compute":
        return "COMPUTE_PGM_RSRC1"
    return "SPI_SHADER_PGM_RSRC1_" + ("PS" if shader.stage == "fragment" else hardware_stage(shader))


def set_up_registers(m: Machine) -> None:
    stage = m.program.stage
    if stage == "compute":
        _set_up_compute(m)
    elif stage == "vertex" and hardware_stage(m.program.shader) == "VS":
        set_up_scratch(m, "SPI_SHADER_PGM_RSRC2_VS", load_user_data(m, "SPI_SHADER_PGM_RSRC2_VS"))
        set_up_vertex(m)
    elif stage == "fragment":
        # The word for M0 comes between. It tells v_interp where the attributes are, which the host knows.
        set_up_scratch(m, "SPI_SHADER_PGM_RSRC2_PS", load_user_data(m, "SPI_SHADER_PGM_RSRC2_PS") + 1)
        set_up_pixel(m)
    else:
        from shaderlift.gcn.stage_entry import set_up_stage

        set_up_stage(m)


def set_up_exec(m: Machine) -> None:
    live = is_covered(m) if m.program.stage == "fragment" else m.ir.boolean(True)
    m.write(o.EXEC, m.ir.build(op.BALLOT, U64, 0, live))


def load_user_data(m: Machine, rsrc2_name: str) -> i64:
    """Fills the user SGPRs, and tells how many there are."""
    shader = m.program.shader
    if rsrc2_name in shader.registers:
        count: i64 = shader.registers[rsrc2_name] >> 1 & 31
    else:
        count = _USUAL_USER_SGPRS if shader.user_data is None else len(shader.user_data)
        m.program.assume(f"there are {count} user SGPRs")
    for number in range(count):
        m.set_variable(number, m.ir.build(op.LOAD_CONSTANT, U32, USER_DATA_BANK, m.ir.u32(4 * number)))
    return count


def _set_up_compute(m: Machine) -> None:
    ir, registers = m.ir, m.program.shader.registers
    number = load_user_data(m, "COMPUTE_PGM_RSRC2")
    if "COMPUTE_PGM_RSRC2" not in registers:
        m.program.assume("all three group ids follow the user SGPRs")
    rsrc2: i64 = registers.get("COMPUTE_PGM_RSRC2", 7 * _GROUP_ID_ENABLED | 2 << _LAST_THREAD_ID_SHIFT)
    for axis in range(i64(3)):
        if axis <= rsrc2 >> _LAST_THREAD_ID_SHIFT & 3:
            m.set_variable(o.VGPR + axis, ir.input(variables.LOCAL_ID, axis))
        if rsrc2 & _GROUP_ID_ENABLED << axis:
            m.set_variable(number, ir.input(variables.GROUP_ID, axis))
            number += 1
    if rsrc2 & _GROUP_INFO_ENABLED:
        m.set_variable(number, m.unknown(U32))
        number += 1
    set_up_scratch(m, "COMPUTE_PGM_RSRC2", number)


def set_up_scratch(m: Machine, rsrc2_name: str, number: i64) -> None:
    if m.program.shader.registers.get(rsrc2_name, 0) & _SCRATCH_ENABLED:
        # The wave's offset in scratch memory. Each invocation has its own, so every wave's starts at 0.
        m.set_variable(number, m.ir.u32(0))
