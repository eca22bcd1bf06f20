"""Infers the stage, the hardware registers and the fetch shader of GCN code."""

from __future__ import annotations

from dataclasses import replace

from shaderlift.containers.bare import Bare, VertexInput
from shaderlift.containers.known_state import KnownState
from shaderlift.containers.raw import GCN_CODE_ADDRESS, read_raw_gcn
from shaderlift.gcn.survey import Survey
from shaderlift.loading.overrides import Guesses
from shaderlift.model import Shader, ShaderError, Snapshot
from shaderlift.model.names import Stage

_FETCH_ADDRESS = GCN_CODE_ADDRESS + (1 << 32)
_FIRST_ATTRIBUTE_VGPR = 4
_SPARE_SGPR = 96
_USER_SGPRS = 16

# Fields of the second PGM_RSRC register.
_USER_SGPRS_SHIFT = 1
_ALL_IDS = 7 << 7 | 2 << 11  # of the group and of the thread, on three axes
# Bits of SPI_PS_INPUT_ENA: the perspective weights at the centre and the centroid, the linear ones, and
# the window position with what follows it, of which the last is the position as two halves of a word.
_WEIGHTS = (1, 2, 5, 6)
_OTHER_INPUTS = range(8, 16)
# Fields of PA_CL_VS_OUT_CNTL.
_POINT_SIZE, _LAYER, _VIEWPORT, _FIRST_VECTOR = 1 << 16, 1 << 18, 1 << 19, 1 << 21


def complete(bare: Bare, guesses: Guesses) -> Shader:
    shader, survey = bare.shader, Survey(bare.shader.code)
    stage: Stage | None = bare.stage
    if stage is None:
        stage = guesses.settle("stage", survey.stage(), f"the code is a {survey.stage()} shader")
    if not shader.address:
        shader = replace(
            read_raw_gcn(shader.code, stage, GCN_CODE_ADDRESS), name=shader.name, runtime=shader.runtime
        )
    if not shader.registers:
        shader = replace(shader, registers=_registers(stage, survey, guesses))
    if stage == "vertex" and survey.fetch_pointer is not None:
        return _with_fetch_shader(shader, bare, survey, guesses)
    return shader


def _registers(stage: Stage, survey: Survey, guesses: Guesses) -> dict[str, int]:
    """A register is left out where the front end's own default says the same."""
    given = guesses.overrides
    registers = {}
    if stage == "compute" and "COMPUTE_PGM_RSRC2" not in given.registers:
        count = survey.user_sgprs()
        count = guesses.settle("user_sgprs", count, f"the group ids follow {count} user SGPRs")
        registers["COMPUTE_PGM_RSRC2"] = count << _USER_SGPRS_SHIFT | _ALL_IDS
    elif "user_sgprs" in given.values and stage in ("vertex", "fragment"):
        name = f"SPI_SHADER_PGM_RSRC2_{'VS' if stage == 'vertex' else 'PS'}"
        registers[name] = given.registers.get(name, given.values["user_sgprs"] << _USER_SGPRS_SHIFT)
    if stage == "fragment" and "SPI_PS_INPUT_ADDR" not in given.registers:
        if guess := _pixel_inputs(survey):
            registers["SPI_PS_INPUT_ENA"] = guesses.settle("SPI_PS_INPUT_ENA", *guess)
    if stage == "vertex" and survey.later_positions:
        guess = _position_exports(survey.later_positions)
        registers["PA_CL_VS_OUT_CNTL"] = guesses.settle("PA_CL_VS_OUT_CNTL", *guess)
    return registers


def _pixel_inputs(survey: Survey) -> tuple[int, str] | None:
    """None if the code reads only one pair of weights."""
    pairs = min(max(survey.weights, default=0) // 2 + 1, len(_WEIGHTS))
    # Any further VGPR is garbage that the code has no real use for.
    last = max((vgpr for vgpr in survey.vgprs_at_entry if vgpr < 2 * pairs + len(_OTHER_INPUTS)), default=0)
    others = max(last + 1 - 2 * pairs, 0)
    if pairs == 1 and not others:
        return None
    bits = [*_WEIGHTS[:pairs], *_OTHER_INPUTS[:others]]
    if others and last in survey.packed:
        bits[-1] = _OTHER_INPUTS[-1]
    what = f"{pairs} pair{'s' * (pairs > 1)} of weights{', then the window position' * (others > 0)}"
    return sum(1 << bit for bit in bits), f"the first VGPRs are {what}"


def _position_exports(masks: list[int]) -> tuple[int, str]:
    """The vector of point size, layer and viewport has no use for y."""
    control, parts = 0, []
    if len(masks) > 2 or not masks[0] & 2:
        first, *masks = masks
        control = (
            _FIRST_VECTOR | _POINT_SIZE * (first & 1) | _LAYER * (first >> 2 & 1) | _VIEWPORT * (first >> 3)
        )
        parts.append("the point size, layer and viewport")
    for vector, mask in enumerate(masks[:2]):
        control |= _FIRST_VECTOR << 1 + vector | mask << 4 * vector
    parts += ["clip distances"] * bool(masks)
    return control, f"the exports after the position are {' and '.join(parts)}"


def _with_fetch_shader(shader: Shader, bare: Bare, survey: Survey, guesses: Guesses) -> Shader:
    """Puts one where the code's first call leads."""
    pointer = survey.fetch_pointer
    assert pointer is not None
    code = bare.fetch_shader
    if code is None:
        inputs, table = bare.vertex_inputs, bare.vertex_table
        if inputs is None:
            vgprs = {vgpr & ~3 for vgpr in survey.vgprs_at_entry if vgpr >= _FIRST_ATTRIBUTE_VGPR}
            inputs = tuple(
                VertexInput(vgpr // 4 - 1, vgpr, 4) for vgpr in range(4, max(vgprs, default=0) + 1, 4)
            )
            guesses.assumptions.append("the fetch shader puts attribute n in the four VGPRs from v(4 + 4n)")
        if table is None:
            table = guesses.settle(
                "vertex_table", pointer + 2, f"s{pointer + 2} points at the vertex descriptors"
            )
        guesses.assumptions.append("the fetch shader indexes every attribute by vertex, and adds no offset")
        code = _fetch_shader(inputs, table, survey.fetch_return)
    assert isinstance(shader.environment, Snapshot)
    high, low = divmod(_FETCH_ADDRESS, 1 << 32)
    state = Snapshot(memory={**shader.environment.memory, _FETCH_ADDRESS: code})
    return replace(shader, environment=KnownState({(0, 4 * pointer): low, (0, 4 * pointer + 4): high}, state))


def _fetch_shader(inputs: tuple[VertexInput, ...], table: int, back: int) -> bytes:
    from shaderlift.gcn.isa.assembler import assemble

    if table % 2 or table >= _USER_SGPRS:
        raise ShaderError(f"no pointer to the vertex descriptors can start in s{table}")
    descriptor, lines = f"s[{_SPARE_SGPR}:{_SPARE_SGPR + 3}]", []
    for index, first, count in inputs:
        if not 1 <= count <= 4 or not 0 < first <= 256 - count:
            raise ShaderError(f"no vertex input can have {count} components from v{first}")
        lines += [
            f"s_load_dwordx4 {descriptor}, s[{table}:{table + 1}], {4 * index}",
            f"buffer_load_format_{'xyzw'[:count]} v[{first}:{first + count - 1}], v0, {descriptor}, 0 idxen",
        ]
    return assemble("\n".join([*lines, f"s_setpc_b64 s[{back}:{back + 1}]"]))
