"""Infers the stage, the program header and the driver of Maxwell code."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial

from shaderlift.containers.bare import Bare
from shaderlift.containers.raw import HEADER_BYTES, check_code, header_stage
from shaderlift.loading.overrides import Guesses
from shaderlift.maxwell.header_writer import HeaderWriter
from shaderlift.maxwell.survey import Survey
from shaderlift.model import Abi, Shader, ShaderError
from shaderlift.model.drivers import layout_of
from shaderlift.model.names import Stage

_USUAL_PATCH_VERTICES, _MAX_PATCH_VERTICES = 3, 32


def complete(bare: Bare, guesses: Guesses) -> Shader:
    shader, code = bare.shader, bare.shader.code
    declared = header_stage(code)
    if bare.stage not in (None, declared):
        declared = None  # a scheduling word that happens to look like a header's first
    survey = cache(partial(Survey, code[HEADER_BYTES:] if declared else code))
    stage: Stage | None = declared or bare.stage
    if stage is None:
        guess = survey().stage()
        stage = guesses.settle("stage", guess, f"the code is a {guess} shader")
    if stage == "compute":
        shader = replace(shader, shared_bytes=None)
    if not declared:
        if size := survey().local_bytes():
            size = guesses.settle("local_bytes", size, f"the code needs {size} bytes of local memory")
        shader = replace(shader, local_bytes=size)
        if stage != "compute":
            code = _header(stage, survey(), guesses) + code
    check_code(code, stage)
    abi = shader.abi if bare.knows_driver else _abi(stage, survey(), guesses)
    return replace(shader, stage=stage, code=code, abi=abi)


def _abi(stage: Stage, survey: Survey, guesses: Guesses) -> Abi:
    """Drivers are told apart by where they keep handles and storage buffers."""
    given = guesses.overrides.values
    nvn, deko3d = layout_of("nvn", stage), layout_of("deko3d", stage)
    handles = survey.handle_offsets()
    driver = "none"
    if handles and all(at in nvn.textures or at in nvn.images for at in handles):
        driver = "nvn"
    elif handles and all(at in deko3d.textures or at in deko3d.images for at in handles):
        driver = "deko3d"
    elif not handles and (words := survey.driver_offsets()):
        fits = any(at in nvn.storage for at in words) and all(at >= nvn.storage.start for at in words)
        driver = "nvn" if fits and 2 not in survey.banks() else "none"
    if driver != "none" and "texture_bank" not in given:
        driver = guesses.settle("driver", driver, f"the driver keeps resources where {driver} does")
    else:
        driver = given.get("driver", driver)
    abi = {"nvn": nvn.abi(), "deko3d": deko3d.abi()}.get(driver, Abi())
    if handles and driver == "none":
        return replace(abi, texture_bank=guesses.settle("texture_bank", 0, "texture handles are in bank 0"))
    return replace(abi, texture_bank=given.get("texture_bank", abi.texture_bank))


def _header(stage: Stage, survey: Survey, guesses: Guesses) -> bytes:
    header = HeaderWriter(stage)
    if stage == "fragment":
        _describe_pixel(header, survey, guesses)
        return header.finish()
    attributes = survey.attributes()
    header.declare(attributes.inputs, attributes.outputs, attributes.patch_words)
    if attributes.indexed:
        guesses.assumptions.append("an array of attributes lies within the first 16 locations")
    if stage == "tess_control":
        header.set_threads(_patch_vertices(guesses))
    elif stage == "geometry":
        _describe_geometry(header, survey, guesses)
    return header.finish()


def _patch_vertices(guesses: Guesses) -> int:
    usual = _USUAL_PATCH_VERTICES
    count: int = guesses.settle("output_vertices", usual, f"a patch leaves with {usual} vertices")
    if count > _MAX_PATCH_VERTICES:
        raise ShaderError(
            f"cannot assume output_vertices={count}: a patch has at most {_MAX_PATCH_VERTICES} vertices"
        )
    return count


def _describe_geometry(header: HeaderWriter, survey: Survey, guesses: Guesses) -> None:
    count = survey.emitted_vertices()
    if not count:
        guesses.assumptions.append("a geometry shader that emits nothing is a passthrough shader")
        header.set_passthrough()
        return
    primitive = "points" if count == 1 else "line_strip" if count == 2 else "triangle_strip"
    header.set_output(
        guesses.settle("output_primitive", primitive, f"the shader emits {primitive}"),
        guesses.settle("output_vertices", count, f"the shader emits up to {count} vertices"),
    )
    header.set_threads(guesses.settle("invocations", 1, "the shader runs once for each primitive"))


def _describe_pixel(header: HeaderWriter, survey: Survey, guesses: Guesses) -> None:
    for address, (mode, certain) in survey.interpolations().items():
        location = (address - 0x80) // 16
        key = f"interpolation.{location}"
        if not certain:
            mode = guesses.settle(key, mode, f"the input at location {location} is {mode}")
        header.set_interpolation(address, guesses.overrides.values.get(key, mode))
    count, depth = survey.results()
    targets = guesses.settle(
        "targets", tuple(range(count)), f"the registers hold {count} colour{'s' * (count != 1)}"
    )
    header.set_results(
        targets,
        guesses.settle("depth", depth, f"the shader writes {'its' if depth else 'no'} depth"),
        guesses.overrides.values.get("sample_mask", False),
    )
