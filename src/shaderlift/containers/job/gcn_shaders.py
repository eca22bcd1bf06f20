"""Reads a job's GCN shaders."""

from __future__ import annotations

import re
from dataclasses import replace

from shaderlift.containers.files import format_of
from shaderlift.containers.gcn_registers import lds_bytes
from shaderlift.containers.job.node import Node
from shaderlift.containers.job.program import Program, choose_program, read_stage, with_memory_sizes
from shaderlift.containers.orbis import read_orbis
from shaderlift.containers.raw import GCN_CODE_ADDRESS, read_raw_gcn
from shaderlift.model import ShaderError, Snapshot
from shaderlift.model.names import Stage

_CODE_SPACING = 1 << 32
_MAX_USER_SGPRS = 16
_REGISTER_NAME = re.compile(r"[A-Z][A-Z0-9_]*")
_COMMON_KEYS = ("code", "format", "user_data", "registers")


def read_gcn_programs(nodes: list[Node]) -> list[Program]:
    """The VGT registers belong to the whole pipeline, so any one shader may give them."""
    common = {
        name: word for node in nodes for name, word in _registers(node).items() if name.startswith("VGT_")
    }
    return [_read_program(node, index, common) for index, node in enumerate(nodes)]


def _read_program(node: Node, index: int, common: dict[str, int]) -> Program:
    """`index` is the shader's place in the job, from which its code gets a guest address."""
    node.keys(*_COMMON_KEYS, "stage", "entry", "local_bytes", "shared_bytes", "copy_shader")
    address = GCN_CODE_ADDRESS + 2 * index * _CODE_SPACING
    program = _read(node, read_stage(node), address, common)
    program.shader = with_memory_sizes(node, program.shader, _declared_shared_bytes(program))
    if copy := node.optional("copy_shader"):
        if program.shader.stage != "geometry":
            copy.fail("only a geometry shader can have one")
        program.copy = _read(copy.keys(*_COMMON_KEYS), "vertex", address + _CODE_SPACING, {})
        program.memory |= program.copy.memory
    return program


def _registers(node: Node) -> dict[str, int]:
    registers = {}
    for name, value in node.get("registers", {}).members():
        if not _REGISTER_NAME.fullmatch(name.text()):
            name.fail("a register's name has capital letters, digits and '_'")
        registers[name.text()] = value.integer()
    return registers


def _read(node: Node, stage: Stage | None, address: int, common: dict[str, int]) -> Program:
    program = choose_program(node, _unpack(node, stage, address), stage)
    if program.kernel:
        for key in ("user_data", "registers"):
            if given := node.optional(key):
                given.fail("an ELF kernel's come from its descriptor and the dispatch")
        return program

    registers = {**program.shader.registers, **common, **_registers(node)}
    user_data = None
    if words := node.optional("user_data"):
        user_data = tuple(word.integer() for word in words.elements(0, _MAX_USER_SGPRS))
    program.shader = replace(program.shader, registers=registers, user_data=user_data)
    return program


def _unpack(node: Node, stage: Stage | None, address: int) -> list[Program]:
    code = node.get("code").blob()
    found = format_of(code)
    if found in ("cubin", "dksh"):
        node.get("code").fail(f"this is Maxwell code ({found}), but the job is for GCN")
    container = node.get("format", "raw" if found == "job" else found).choice(("elf", "orbis", "raw"))
    if (container == "elf") != (found == "elf"):
        node.get("code").fail(f"the format is given as {container}, which this is not")
    if container == "raw" and stage is None:
        node.fail("the key 'stage' is missing, and raw GCN code does not tell it")
    try:
        if container == "elf":
            from shaderlift.containers.amdgpu import read_amdgpu

            return [
                Program(k.shader, kernel=k, memory=dict(k.state.memory)) for k in read_amdgpu(code, address)
            ]
        if container == "raw" and stage:
            shader = read_raw_gcn(code, stage, address)
        else:
            shader = read_orbis(code, address)
    except ShaderError as error:
        node.get("code").fail(error.message)
    assert isinstance(shader.environment, Snapshot)
    return [Program(shader, memory=dict(shader.environment.memory))]


def _declared_shared_bytes(program: Program) -> int:
    if program.kernel:
        return program.shader.static_shared_bytes
    return lds_bytes(program.shader.registers.get("COMPUTE_PGM_RSRC2", 0))
