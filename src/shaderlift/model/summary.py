"""What a shader binds, reads, writes, needs and assumes, as labelled rows for a person."""

from collections.abc import Iterator

from shaderlift.model.reflection import Image, Reflection, Texture, Varying
from shaderlift.model.shader import Shader


def shader_rows(shader: Shader) -> Iterator[tuple[str, str]]:
    yield "code", "IR text" if shader.ir else f"{len(shader.code)} bytes"
    if shader.stage == "compute":
        group, shared = shader.group_size, shader.shared_bytes
        yield "group size", " x ".join(map(str, group)) if group else "specialisation constants 0, 1 and 2"
        if shared != 0:
            yield "shared memory", "specialisation constant 3" if shared is None else f"{shared} bytes"
    if shader.local_bytes:
        yield "local memory", f"{shader.local_bytes} bytes"
    yield from (("name", f"{place} is {name!r}") for place, name in shader.names.items())


def reflection_rows(reflection: Reflection) -> Iterator[tuple[str, str]]:
    for binding, text in sorted(_bindings(reflection)):
        yield f"binding {binding}", text
    yield from (("input", _varying(each)) for each in reflection.inputs)
    yield from (("input", name) for name in reflection.builtin_inputs)
    yield from (("output", _varying(each)) for each in reflection.outputs)
    yield from (("output", name) for name in reflection.builtin_outputs)
    if reflection.output_vertices is not None:
        yield "emits", f"{reflection.output_vertices} vertices as {reflection.output_primitive or 'a patch'}"
    if reflection.features:
        yield "needs", ", ".join(reflection.features)
    yield from (("assumes", assumption) for assumption in reflection.assumptions)


def _bindings(reflection: Reflection) -> Iterator[tuple[int, str]]:
    for constants in reflection.constant_buffers:
        fixed = "" if constants.data is None else ", fixed"
        what = f"constants at {constants.address}" if constants.address else f"constant bank {constants.bank}"
        yield constants.binding, f"{what}, {constants.size} bytes{fixed}"
    for buffer in reflection.storage_buffers:
        yield buffer.binding, f"storage buffer at {buffer.address}{', written' * buffer.written}"
    for texture in reflection.textures:
        kind = f"{'shadow ' * texture.shadow}{'multisampled ' * texture.multisample}texture"
        yield texture.binding, _handle(kind, texture)
    for image in reflection.images:
        kind = f"{image.format or 'typeless'} image"
        yield image.binding, _handle(kind, image) + ", written" * image.written
    if reflection.parameter_binding is not None:
        yield reflection.parameter_binding, "parameter block"
    if reflection.address_table_binding is not None:
        yield reflection.address_table_binding, "address table"
    if reflection.gds_binding is not None:
        yield reflection.gds_binding, "global data share"
    if reflection.spill_binding is not None:
        yield reflection.spill_binding, f"shared memory, {reflection.spilled_bytes} bytes for each group"


def _handle(kind: str, resource: Texture | Image) -> str:
    array = f", array of {resource.count}" if resource.count > 1 else ""
    return f"{resource.type} {resource.number_type} {kind}, handle at {resource.handle}{array}"


def _varying(varying: Varying) -> str:
    components = "".join(name for bit, name in enumerate("xyzw") if varying.components >> bit & 1)
    interpolation = "" if varying.interpolation == "smooth" else f", {varying.interpolation}"
    place = f"{'patch ' * varying.patch}location {varying.location}.{components}"
    return f"{place}, {varying.number_type}{interpolation}"
