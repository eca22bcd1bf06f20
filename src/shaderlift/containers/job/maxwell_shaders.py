"""Reads a job's Maxwell shaders."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

from shaderlift.containers.dksh import read_dksh
from shaderlift.containers.files import format_of
from shaderlift.containers.job.node import Node
from shaderlift.containers.job.program import Program, choose_program, read_stage, with_memory_sizes
from shaderlift.containers.job.state import Buffer
from shaderlift.containers.raw import BANK_BYTES, read_raw
from shaderlift.model import Abi, Shader, ShaderError
from shaderlift.model.limits import LAST_BANK


def read_maxwell_program(node: Node, buffers: Mapping[str, Buffer]) -> Program:
    node.keys(
        *("code", "format", "stage", "entry", "constant_banks", "local_bytes", "shared_bytes"),
        *("vertex_a", "texture_bank", "storage_descriptors"),
    )
    program = _unpack(node)
    shader = program.shader
    for key, value in node.get("constant_banks", {}).members():
        bank = key.integer(0, LAST_BANK)
        if bank in shader.constants:
            key.fail(f"the shader's container fills bank {bank} itself")
        program.banks[bank] = buffers[value.choice(buffers, "buffer")].data

    shared_bytes = shader.shared_bytes or shader.static_shared_bytes
    program.shader = replace(
        with_memory_sizes(node, shader, shared_bytes),
        abi=_with_alignment(_read_abi(node, shader.abi), program.banks.get(0, b"")),
        vertex_a=_read_vertex_a(node, shader),
    )
    return program


def _unpack(node: Node) -> Program:
    code = node.get("code").blob()
    found = format_of(code)
    if found in ("elf", "orbis"):
        node.get("code").fail(f"this is GCN code ({found}), but the job is for Maxwell")
    container = node.get("format", "raw" if found == "job" else found).choice(("cubin", "dksh", "raw"))
    if container != found and (container != "raw" or found != "job"):
        node.get("code").fail(f"the format is given as {container}, which this is not")
    stage = read_stage(node)
    try:
        if container == "cubin":
            from shaderlift.containers.cubin import read_cubin

            programs = [
                Program(k.shader, dict(k.state.banks), k, dict(k.state.memory)) for k in read_cubin(code)
            ]
        elif container == "dksh":
            programs = [Program(shader) for shader in read_dksh(code)]
        else:
            programs = [Program(read_raw(code, stage))]
    except ShaderError as error:
        node.get("code").fail(error.message)
    return choose_program(node, programs, stage)


def _read_abi(node: Node, abi: Abi) -> Abi:
    if bank := node.optional("texture_bank"):
        abi = replace(abi, texture_bank=bank.integer(0, LAST_BANK))
    if descriptors := node.optional("storage_descriptors"):
        descriptors.keys("offset", "count")
        start = descriptors.get("offset").integer(0, BANK_BYTES - 16)
        if start % 4:
            descriptors.get("offset").fail("expected a multiple of 4")
        count = descriptors.get("count", 16).integer(0, (BANK_BYTES - start) // 16)
        abi = replace(abi, storage_descriptors=range(start, start + 16 * count, 16))
    return abi


def _with_alignment(abi: Abi, bank: bytes) -> Abi:
    """A job's storage buffers may lie where the guest's driver would put none."""
    low_bytes = [bank[offset] for offset in abi.storage_descriptors if offset < len(bank)]
    return replace(abi, storage_alignment=math.gcd(abi.storage_alignment, *low_bytes))


def _read_vertex_a(node: Node, shader: Shader) -> Shader | None:
    blob = node.optional("vertex_a")
    if not blob:
        return None
    if shader.stage != "vertex":
        blob.fail("only a vertex shader can have one")
    code = blob.blob()
    try:
        return replace(read_raw(code, "vertex"), name="vertex_a")
    except ShaderError as error:
        blob.fail(error.message)
