"""From a job's JSON to a `Job`."""

from __future__ import annotations

import json
import os
import re
import struct
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

from shaderlift.containers.files import PathOrBytes, format_of, read_file, reading
from shaderlift.containers.job.dispatch import read_dispatch
from shaderlift.containers.job.draw import read_draw
from shaderlift.containers.job.memory import check_disjoint, read_buffer, read_texture
from shaderlift.containers.job.node import Folder, Node, path_in
from shaderlift.containers.job.program import Program
from shaderlift.containers.job.state import Buffer, Dispatch, Draw, Job, TextureData
from shaderlift.containers.origin import Origin
from shaderlift.model import Shader, ShaderError, Snapshot, TextureInfo
from shaderlift.model.names import Arch

VERSION = 1

_NAME = re.compile(r"(?!\.+$)[A-Za-z0-9_.-]{1,200}")
_IGNORED = ("expect", "tags", "fact", "source", "origin")


def load_job(source: PathOrBytes | Mapping[str, Any], *, outside_files: bool = False) -> Job:
    """A job from its file, its bytes, or its JSON as a dict. In a dict, a blob may simply be `bytes`.

    `outside_files` lets it name files that are not below its own folder.
    """
    if isinstance(source, Mapping):
        return read_job(source, None)
    with reading(source) as (data, file):
        return read_job(decode(data), file, outside_files)


def unpack(data: bytes, origin: Origin) -> tuple[Shader, ...]:
    return read_job(decode(data), origin.file).shaders


def is_job(source: PathOrBytes) -> bool:
    with reading(source) as (data, _):
        return format_of(data) == "job"


def outline_job(path: str) -> tuple[str | None, list[str]]:
    """A job's name and the files that it refers to, as far as they can be told even if it is faulty."""
    files = []

    def note_file(members: dict[str, Any]) -> dict[str, Any]:
        if isinstance(file := members.get("file"), str) and file.isprintable():
            files.append(path_in(os.path.dirname(path), file))
        return members

    with suppress(ShaderError, ValueError, RecursionError):
        return _read_name(Node(json.loads(read_file(path), object_hook=note_file), None)), files
    return None, files


def decode(data: bytes) -> object:
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except ValueError as error:
        if isinstance(error, UnicodeError) and format_of(data) != "job":
            raise ShaderError(
                "this is not a job: that is JSON, which gives shaders their launch and data"
            ) from None
        raise ShaderError(f"the job is not valid JSON: {error}") from None
    except RecursionError:
        raise ShaderError("the job's JSON is nested too deeply") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ShaderError(f"the job gives the key {_repeated([key for key, _ in pairs])!r} twice")
    return members


def read_job(document: object, file: str | None, outside_files: bool = False) -> Job:
    folder = None if file is None else Folder(os.path.dirname(os.path.abspath(file)), outside_files, {})
    root = Node(document, folder)
    # A later version may have other keys, so its number is the better complaint.
    if (version := root.optional("version")) and version.integer() != VERSION:
        version.fail(f"only version {VERSION} can be read, not {version.integer()}")
    root.keys(
        "version", "name", "arch", "shaders", "buffers", "textures", "gds", "dispatch", "draw", *_IGNORED
    )
    root.get("version")
    name = _read_name(root)
    arch: Arch = root.get("arch").choice(get_args(Arch))

    buffers = {key.result_name(): read_buffer(value) for key, value in root.get("buffers", {}).members()}
    textures = _read_textures(root.get("textures", {}), arch)
    programs = _read_programs(root.get("shaders").elements(1, 5), arch, buffers)
    launch = _read_launch(root, programs, buffers)
    if any(texture.scale != 1 for texture in textures.values()):
        for program in programs:
            program.shader = replace(program.shader, runtime=replace(program.shader.runtime, scaling=True))

    module_data = {address: data for program in programs for address, data in program.memory.items()}
    memory = {b.address: b.data for b in buffers.values() if b.address and b.data} | module_data
    by_handle = {texture.handle: texture.info for texture in textures.values() if texture.handle is not None}
    job = Job(
        name=name,
        file=file,
        shaders=tuple(_in_state(p, memory, by_handle, file) for p in programs),
        banks=tuple({**_banks(program), **program.shader.constants} for program in programs),
        buffers=buffers,
        module_data=module_data,
        textures=textures,
        launch=launch,
        gds=_read_gds(gds, arch, buffers) if (gds := root.optional("gds")) else None,
    )
    _check_addresses(job, programs[0].windows)
    _check_result_names(job)
    return job


def _read_name(root: Node) -> str:
    name = root.get("name")
    if not _NAME.fullmatch(name.text()):
        name.fail("a job's name is a folder's: up to 200 of A-Z, a-z, 0-9, '_', '-' and '.', not only dots")
    return name.text()


def _read_textures(node: Node, arch: Arch) -> dict[str, TextureData]:
    textures = {key.result_name(): read_texture(value, arch) for key, value in node.members()}
    if len({(texture.handle, texture.address) for texture in textures.values()}) < len(textures):
        node.fail(f"two textures have the same {'address' if arch == 'gcn' else 'handle'}")
    return textures


def _read_programs(nodes: list[Node], arch: Arch, buffers: Mapping[str, Buffer]) -> list[Program]:
    if arch == "gcn":
        from shaderlift.containers.job.gcn_shaders import read_gcn_programs

        return read_gcn_programs(nodes)
    from shaderlift.containers.job.maxwell_shaders import read_maxwell_program

    return [read_maxwell_program(node, buffers) for node in nodes]


def _read_launch(root: Node, programs: list[Program], buffers: Mapping[str, Buffer]) -> Dispatch | Draw:
    match root.optional("dispatch"), root.optional("draw"):
        case Node() as dispatch, None:
            return read_dispatch(dispatch, programs, buffers)
        case None, Node() as draw:
            return read_draw(draw, programs, buffers)
    root.fail("expected exactly one of the keys 'dispatch' and 'draw'")


def _read_gds(node: Node, arch: Arch, buffers: Mapping[str, Buffer]) -> str:
    name = node.choice(buffers, "buffer")
    if arch != "gcn" or buffers[name].address is not None:
        node.fail("the global data share is GCN's, and its buffer has no address")
    return name


def _banks(program: Program) -> Mapping[int, bytes]:
    words = program.shader.user_data
    return program.banks if words is None else {0: struct.pack(f"<{len(words)}I", *words)}


def _in_state(
    program: Program, memory: Mapping[int, bytes], textures: Mapping[int, TextureInfo], file: str | None
) -> Shader:
    shader = replace(program.shader, environment=Snapshot(_banks(program), memory, textures), file=file)
    if program.copy:
        copy = replace(_in_state(program.copy, memory, textures, file), name="copy", runtime=shader.runtime)
        return replace(shader, copy_shader=copy)
    if shader.vertex_a:
        return replace(shader, vertex_a=replace(shader, code=shader.vertex_a.code, vertex_a=None))
    return shader


def _check_addresses(job: Job, windows: Mapping[str, range]) -> None:
    ranges = {
        f"the buffer {name!r}": range(address, address + len(data))
        for name, (data, address) in job.buffers.items()
        if address is not None
    }
    for address, data in job.module_data.items():
        ranges[f"the shader's own data at {address:#x}"] = range(address, address + len(data))
    check_disjoint(ranges | dict(windows))


def _check_result_names(job: Job) -> None:
    names = [*job.buffers, *(name for name, texture in job.textures.items() if texture.storage)]
    if isinstance(job.launch, Draw):
        names += [target.name for target in (*job.launch.targets, job.launch.depth) if target is not None]
    if len(set(names)) < len(names):
        raise ShaderError(f"two results would have the name {_repeated(names)!r}")


def _repeated(names: list[str]) -> str:
    return Counter(names).most_common(1)[0][0]
