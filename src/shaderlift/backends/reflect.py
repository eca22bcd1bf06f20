"""Describes a finished program to its caller."""

from typing import Any, cast

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift import model
from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.ir import attributes as attr
from shaderlift.ir import variables as v
from shaderlift.ir.program import ADDRESS_TABLE, FIRST_TABLE, GDS, PARAMETER_BANK, SPILLED, Program


def reflect(program: Program, numbers: BindingNumbers) -> model.Reflection:
    usage = program.usage
    special = {buffer.bank: numbers.buffers[i] for i, buffer in enumerate(program.buffers) if buffer.bank < 0}
    outputs = usage.outputs[:]
    for variable in program.passthrough or ():
        outputs[variable] = usage.inputs[variable]
    for slot in program.captures:
        outputs[v.variable_of(slot)] = 0
    return model.Reflection(
        arch=program.shader.arch,
        stage=program.stage,
        target=program.target,
        constant_buffers=_constant_buffers(program, numbers),
        storage_buffers=_storage_buffers(program, numbers),
        textures=_textures(program, numbers),
        images=_images(program, numbers),
        parameters=_parameters(program),
        parameter_binding=numbers.banks[PARAMETER_BANK] if usage.bank_sizes[PARAMETER_BANK] else None,
        address_table_binding=special.get(ADDRESS_TABLE),
        gds_binding=special.get(GDS),
        inputs=_varyings(program, usage.inputs, False),
        outputs=_varyings(program, outputs, True),
        capture_outputs=tuple((v.variable_of(slot), v.component_of(slot)) for slot in program.captures),
        builtin_inputs=_builtins(usage.inputs),
        builtin_outputs=_builtins(outputs),
        clip_distances=outputs[v.CLIP_DISTANCE],
        needs_geometry=program.needs_geometry or _reads_carriers(program),
        output_primitive=cast(Any, program.output_primitive),
        output_vertices=program.output_vertices,
        group_size=program.group_size,
        subgroup_size=program.subgroup_size,
        shared_bytes=program.shared_bytes,
        static_shared_bytes=program.shader.static_shared_bytes if program.shared_bytes is None else 0,
        spill_binding=special.get(SPILLED),
        spilled_bytes=program.spilled_bytes,
        features=tuple(sorted(usage.features)),
        assumptions=tuple(program.assumptions),
        reads=program.guest.reads(),
    )


def _reads_carriers(program: Program) -> bool:
    """Whether it reads what only a generated geometry stage writes."""
    inputs = program.usage.inputs
    return program.stage == "fragment" and any(inputs[location] for location in program.carriers)


def _parameters(program: Program) -> tuple[model.Parameter, ...]:
    """Buffers that are no guest memory are not among the reflection's storage buffers."""
    listed = [index for index, buffer in enumerate(program.buffers) if buffer.bank >= 0]
    return tuple(
        model.Parameter(cast(Any, kind), listed.index(index) if kind.startswith("buffer_") else index)
        for kind, index in program.parameters
    )


def _constant_buffers(program: Program, numbers: BindingNumbers) -> tuple[model.ConstantBuffer, ...]:
    sizes, constants = program.usage.bank_sizes, program.shader.constants
    tables = {bank: program.tables[table - FIRST_TABLE] for bank, table in enumerate(program.bound_tables, 1)}
    return tuple(
        model.ConstantBuffer(
            binding=numbers.banks[bank],
            bank=bank,
            size=sizes[bank],
            data=constants.get(bank),
            address=program.source(tables[bank].bank, tables[bank].offset) if bank in tables else None,
            descriptor=bank in tables and tables[bank].has_descriptor,
        )
        for bank in range(PARAMETER_BANK)
        if sizes[bank] and numbers.banks[bank] >= 0
    )


def _storage_buffers(program: Program, numbers: BindingNumbers) -> tuple[model.StorageBuffer, ...]:
    """Maxwell's descriptor is an address and then a size."""
    is_gcn = program.shader.arch == "gcn"
    return tuple(
        model.StorageBuffer(
            binding=numbers.buffers[index],
            address=program.source(buffer.bank, buffer.offset),
            size=model.Source(buffer.bank, buffer.offset + 8)
            if buffer.has_descriptor and not is_gcn
            else None,
            written=index in program.usage.written_buffers,
            descriptor=buffer.has_descriptor and is_gcn,
        )
        for index, buffer in enumerate(program.buffers)
        if buffer.bank >= 0
    )


def _textures(program: Program, numbers: BindingNumbers) -> tuple[model.Texture, ...]:
    return tuple(
        model.Texture(
            binding=numbers.textures[index],
            type=attr.SHAPE_NAMES[texture.shape],
            number_type=texture.number_type,
            shadow=texture.shadow,
            multisample=texture.multisample,
            handle=program.source(texture.bank, texture.offset),
            sampler=program.source(texture.sampler_bank, texture.sampler_offset)
            if texture.sampler_bank >= 0
            else None,
            handle_mask=texture.handle_mask,
            sampler_shift=texture.sampler_shift,
            sampler_mask=texture.sampler_mask,
            sampler_words=texture.sampler_words,
            count=texture.length,
            stride=texture.stride,
        )
        for index, texture in enumerate(program.textures)
    )


def _images(program: Program, numbers: BindingNumbers) -> tuple[model.Image, ...]:
    return tuple(
        model.Image(
            binding=numbers.images[index],
            type=attr.SHAPE_NAMES[image.shape],
            number_type=image.number_type,
            format=image.format,
            read=index in program.usage.read_images,
            written=index in program.usage.written_images,
            handle=program.source(image.bank, image.offset),
            count=image.length,
            stride=image.stride,
        )
        for index, image in enumerate(program.images)
    )


def _varyings(program: Program, masks: vec[i64], output: bool) -> tuple[model.Varying, ...]:
    carriers = program.carriers if output != (program.stage == "fragment") else {}
    second: i64 = v.GENERIC + 1 if output and program.has_second_source() else i64(-1)
    return tuple(
        model.Varying(
            location=0 if variable == second else variable % v.LOCATIONS,
            components=masks[variable],
            number_type=program.number_type(variable, output),
            interpolation="smooth" if output else program.interpolation.get(variable, "smooth"),
            patch=variable >= v.PATCH,
            length=program.length_of(variable, output),
            index=1 if variable == second else 0,
            carries=carriers[variable][0] if variable in carriers else None,
            source=carriers[variable][1] if variable in carriers else 0,
        )
        for variable in range(v.POSITION)
        if masks[variable]
    )


def _builtins(masks: vec[i64]) -> tuple[str, ...]:
    return tuple(v.NAMES[variable] for variable in range(v.POSITION, v.COUNT) if masks[variable])
