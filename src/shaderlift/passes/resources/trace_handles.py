"""Turns the guest's texture and image handles into the program's resources.

A handle with one source names one resource, or an array if the host can index it. Otherwise the access
is made once for each candidate, and the handle's value chooses among them at run time.
"""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.program import Program, Texture
from shaderlift.ir.surgery import switch
from shaderlift.ir.types import U32, VOID
from shaderlift.ir.wrapping import WORD
from shaderlift.model import TextureInfo
from shaderlift.model.drivers import layout_of
from shaderlift.model.formats import TEXEL_BYTES
from shaderlift.passes.resources.handle_sources import IMAGE_BITS, HandleSource, sources_of
from shaderlift.passes.resources.share_image_views import OPENGL_IMAGE_UNITS, share_image_views

_MAX_ARRAY: Final = 32  # every driver's table of handles ends by here
_RAW_FORMATS: Final[tuple[str, ...]] = ("r8u", "r16u", "r32u", "rg32u", "rgba32u")


def trace_handles(program: Program) -> None:
    fn = program.fn
    accesses = fn.find(op.SAMPLED | op.STORAGE_IMAGE)
    if not len(accesses) or fn.families & op.DESCRIBED:
        return
    if any(fn.imm(access) & attr.SPARSE for access in accesses):
        _drop_unread_residency(fn, accesses)
    blocks = fn.block_count()
    # Queries come last, so that they can share the resource of an access that knows more about it.
    for queries in (False, True):
        chosen = [access for access in accesses if _is_query(fn.opcode(access)) == queries]
        if not chosen:
            continue
        chosen, twins = _without_twins(fn, chosen)
        traced = [_sources(program, access) for access in chosen]
        ir = Builder(fn)
        for access, sources in zip(chosen, traced, strict=True):
            ir.at(access)
            _bind(program, ir, access, sources)
        for twin, first in twins:
            fn.set_arg(twin, 0, NONE)
            fn.set_imm(twin, fn.imm(first))
        if fn.block_count() != blocks:
            cfg.normalise(fn)
    if len(program.images) > OPENGL_IMAGE_UNITS and program.is_opengl_glsl() and not program.for_console():
        share_image_views(program)
    fn.all_live = False


def _without_twins(fn: Function, accesses: list[Value]) -> tuple[list[Value], list[tuple[Value, Value]]]:
    """Sets apart each sample that is like an earlier one but for its coordinates, with that one."""
    firsts = IntMap()
    others: list[Value] = []
    twins: list[tuple[Value, Value]] = []
    for access in accesses:
        handle = fn.arg(access, 0)
        is_fixed = fn.opcode(handle) == op.LOAD_CONSTANT and fn.is_constant(fn.arg(handle, 0))
        if is_fixed and fn.opcode(access) == op.SAMPLE:
            key = handle << 32 | fn.imm(access) << 1 | (1 if fn.arg(access, op.REFERENCE_ARG) else 0)
            if firsts.get(key):
                twins.append((access, Value(firsts.get(key))))
                continue
            firsts.put(key, access)
        others.append(access)
    return others, twins


def _drop_unread_residency(fn: Function, accesses: vec[Value]) -> None:
    asked = {fn.arg(value, 0) for value in fn.instructions() if fn.opcode(value) == op.RESIDENT}
    for access in accesses:
        if access not in asked:
            fn.set_imm(access, fn.imm(access) & ~attr.SPARSE)


def _is_query(opcode: i64) -> bool:
    return opcode in (op.TEXTURE_SIZE, op.TEXTURE_LEVELS, op.TEXTURE_SAMPLES)


def _has_sampler(opcode: i64) -> bool:
    return opcode in (op.SAMPLE, op.GATHER, op.TEXTURE_LOD)


def _sources(program: Program, access: Value) -> list[HandleSource]:
    fn = program.fn
    sources = sources_of(fn, fn.arg(access, 0), fn.block_of(access), _has_sampler(fn.opcode(access)))
    if not sources:
        raise program.error(access, "the handle cannot be traced to a constant bank")
    return [_trimmed(program, source) if source.displacement else source for source in sources]


def _info(program: Program, source: HandleSource, index: int = 0) -> TextureInfo | None:
    guest = program.guest
    handle = guest.constant(source.bank, source.offset + index * source.stride)
    sampler = guest.constant(source.sampler_bank, source.sampler_offset) if source.sampler_bank >= 0 else 0
    if handle is None or sampler is None:
        return None
    return guest.texture(handle & source.handle_mask | sampler << source.sampler_shift & source.sampler_mask)


def _trimmed(program: Program, source: HandleSource) -> HandleSource:
    """An array ends where the code's bound says, or where the guest's textures stop being alike."""
    length = min(source.length, _room(program, source))
    first: TextureInfo | None = None
    for index in range(length):
        info = _info(program, source, index)
        if info is None:
            continue
        if first is not None and _kind(info) != _kind(first):
            break
        first, length = first or info, index + 1
    if length < source.length:
        program.assume(f"the array of handles at {_place(source)} has {length} elements")
    return source._replace(length=length)


def _room(program: Program, source: HandleSource) -> int:
    """Up to the end of the driver's table."""
    api = program.shader.abi.bindings
    if api is not None:
        layout = layout_of(api, program.stage)
        for table in (layout.textures, layout.images):
            if source.offset in table:
                return max((table.stop - source.offset) // source.stride, 1)
    return _MAX_ARRAY


def _kind(info: TextureInfo) -> tuple[str, str, bool]:
    return info.type, info.number_type, info.multisample


def _elements(program: Program, source: HandleSource) -> list[HandleSource]:
    """One by one, without the holes of an array that the guest is known to have filled in part."""
    indices = list(range(source.length))
    filled = [index for index in indices if _info(program, source, index) is not None]
    return [
        source._replace(offset=source.offset + index * source.stride, length=1, stride=4)
        for index in filled or indices
    ]


def _bind(program: Program, ir: Builder, access: Value, sources: list[HandleSource]) -> None:
    fn = program.fn
    only = sources[0]
    if len(sources) > 1 or (only.length > 1 and not _can_index(program, access, only)):
        _choose_at_run_time(program, ir, access, sources)
        return
    index = NONE
    if only.length > 1:
        index = ir.shr(only.displacement, ir.u32(only.stride.bit_length() - 1))
        index = ir.apply(op.UMIN, index, ir.u32(only.length - 1))
    result = _direct(program, ir, access, only, index)
    if result != access:
        fn.replace(access, result)


def _choose_at_run_time(program: Program, ir: Builder, access: Value, sources: list[HandleSource]) -> None:
    fn = program.fn
    if fn.imm(access) & attr.SPARSE:
        raise program.error(access, "a sparse access needs its texture to be known, or the host to index it")
    candidates = [element for source in sources for element in _elements(program, source)]
    handle = fn.arg(access, 0)
    # A handle that has lost its sampler bits still names the image.
    compared = WORD if _has_sampler(fn.opcode(access)) else IMAGE_BITS
    conditions = [
        ir.ieq(ir.mask(handle, compared), ir.mask(_handle_at(ir, one), compared)) for one in candidates[:-1]
    ]

    def arm(number: int) -> Value:
        result = _direct(program, ir, ir.copy(access, fn.imm(access)), candidates[number], NONE)
        return NONE if fn.type(access) == VOID else result

    fn.settle(access, switch(ir, conditions, arm))


def _can_index(program: Program, access: Value, source: HandleSource) -> bool:
    if not program.profile.descriptor_indexing or program.target != "spirv" or source.merged:
        return False
    # The images of one array have one format.
    infos = [_info(program, source, index) for index in range(source.length)]
    is_image = op.flags_of(program.fn.opcode(access)) & op.STORAGE_IMAGE
    return not is_image or len({info.format for info in infos if info}) <= 1


def _handle_at(ir: Builder, source: HandleSource) -> Value:
    word = ir.build(op.LOAD_CONSTANT, U32, source.bank, ir.u32(source.offset))
    if source.sampler_bank < 0:
        return word
    sampler = ir.build(op.LOAD_CONSTANT, U32, source.sampler_bank, ir.u32(source.sampler_offset))
    sampler = ir.mask(ir.shl(sampler, ir.u32(source.sampler_shift)), source.sampler_mask)
    return ir.or_(ir.mask(word, source.handle_mask), sampler)


def _direct(program: Program, ir: Builder, access: Value, source: HandleSource, index: Value) -> Value:
    """Points an access at its resource. Gives the access, or the constant that it turns out to be."""
    fn = program.fn
    opcode = fn.opcode(access)
    if opcode == op.TEXTURE_SIZE and program.for_console():
        # The guest measures an image as a texture, which its source could not.
        for number, image in enumerate(program.images):
            if (image.bank, image.offset) == (source.bank, source.offset):
                imm: i64 = image.shape | number << attr.RESOURCE_SHIFT
                return ir.build(op.IMAGE_SIZE, fn.type(access), imm, NONE)
    info: TextureInfo | None = None
    for element in range(source.length):
        info = info or _info(program, source, element)
    if op.flags_of(opcode) & op.STORAGE_IMAGE:
        resources, resource = program.images, _image(program, access, source, info)
    else:
        resources, resource = program.textures, _texture(program, access, source, info)
        if _counts_only_one(opcode, resource):
            return ir.u32(1)
        _fit_operands(fn, access, resource)
    if resource not in resources:
        resources.append(resource)
    fn.set_arg(access, 0, index)
    fields: i64 = resource.shape | resources.index(resource) << attr.RESOURCE_SHIFT
    fn.set_imm(access, fn.imm(access) & ~attr.SHAPE | fields)
    return access


def _has_levels(texture: Texture) -> bool:
    return texture.shape != attr.SHAPE_BUFFER and not texture.multisample


def _counts_only_one(opcode: i64, texture: Texture) -> bool:
    """Whether it asks for levels or samples of a texture that has no such thing."""
    if opcode == op.TEXTURE_LEVELS:
        return not _has_levels(texture)
    return opcode == op.TEXTURE_SAMPLES and not texture.multisample


def _fit_operands(fn: Function, access: Value, texture: Texture) -> None:
    """A host takes a level only if the texture has levels, and needs a sample if it has those."""
    opcode = fn.opcode(access)
    if opcode in (op.FETCH, op.TEXTURE_SIZE) and not _has_levels(texture):
        fn.set_arg(access, op.LEVEL_ARG if opcode == op.FETCH else 1, NONE)
    if opcode == op.FETCH and texture.multisample and not fn.arg(access, op.SAMPLE_ARG):
        fn.set_arg(access, op.SAMPLE_ARG, fn.constant(U32, 0))


def _place(source: HandleSource) -> str:
    return f"c[{source.bank}][{source.offset:#x}]"


def _measured_shape(fn: Function, query: Value) -> i64:
    """Of a texture that nothing else tells about. Code asks for a third size only if there is one."""
    if fn.opcode(query) == op.TEXTURE_SIZE:
        for value in fn.instructions():
            if fn.opcode(value) == op.EXTRACT and fn.arg(value, 0) == query and fn.imm(value) == 2:
                return attr.SHAPE_2D_ARRAY
    return attr.SHAPE_2D


def _texture(program: Program, access: Value, source: HandleSource, info: TextureInfo | None) -> Texture:
    fn = program.fn
    opcode, shape = fn.opcode(access), fn.imm(access) & attr.SHAPE
    multisample = opcode == op.FETCH and fn.arg(access, op.SAMPLE_ARG) != NONE
    if _is_query(opcode):
        for known in program.textures:
            if (known.bank, known.offset, known.length) == (source.bank, source.offset, source.length):
                return known
        shape = _measured_shape(fn, access) if info is None else attr.SHAPE_NAMES.index(info.type)
        multisample = opcode == op.TEXTURE_SAMPLES
    elif opcode == op.FETCH and shape == attr.SHAPE_1D and info is not None and info.type == "buffer":
        shape = attr.SHAPE_BUFFER
    if info is None:
        program.assume(f"the handle at {_place(source)} names a {attr.SHAPE_NAMES[shape]} texture of floats")
    elif opcode == op.FETCH or _is_query(opcode):
        multisample = info.multisample
        if not multisample and opcode == op.FETCH and fn.arg(access, op.SAMPLE_ARG):
            fn.set_arg(access, op.LEVEL_ARG, fn.constant(U32, 0))
            fn.set_arg(access, op.SAMPLE_ARG, NONE)
    shadow = opcode in (op.SAMPLE, op.GATHER) and fn.arg(access, op.REFERENCE_ARG) != NONE
    return Texture(
        source.bank,
        source.offset,
        shape,
        "float" if info is None or shadow else info.number_type,
        shadow,
        multisample,
        None,  # format
        source.sampler_bank,
        source.sampler_offset,
        source.length,
        source.stride,
        None,  # sampler words
        source.handle_mask,
        source.sampler_shift,
        source.sampler_mask,
    )


def _untyped_atomic(program: Program, atomic: Value, source: HandleSource, info: TextureInfo | None) -> i64:
    """The `imm` of the operation on a word that a typed atomic is, on this image."""
    imm = program.fn.imm(atomic)
    operation = imm & attr.OPERATION
    if info is None:
        program.assume(f"the image at {_place(source)} holds unsigned integers")
    elif info.format not in (None, "r32u", "r32i", "r32f"):
        raise program.error(atomic, f"a typed atomic cannot work on {info.format}")
    elif info.number_type == "sint" and operation in (attr.UMIN, attr.UMAX):
        operation = attr.SMIN if operation == attr.UMIN else attr.SMAX
    elif info.number_type == "float" and operation == attr.ADD:
        operation = attr.FLOAT_ADD
    elif info.number_type == "float" and operation not in (attr.EXCHANGE, attr.COMPARE_EXCHANGE):
        raise program.error(atomic, "the hardware has no such operation on floats")
    return imm & ~attr.OPERATION | operation | attr.RAW | _RAW_FORMATS.index("r32u") << attr.RAW_SIZE_SHIFT


def _image(program: Program, access: Value, source: HandleSource, info: TextureInfo | None) -> Texture:
    fn = program.fn
    imm = fn.imm(access)
    image = Texture(source.bank, source.offset, imm & attr.SHAPE, length=source.length, stride=source.stride)
    format = None if info is None else info.format
    if format is not None and format not in TEXEL_BYTES:
        raise program.error(access, f"{format!r} is not a format of storage images")
    if fn.opcode(access) == op.IMAGE_ATOMIC and not imm & attr.RAW:
        imm = _untyped_atomic(program, access, source, info)
        fn.set_imm(access, imm)
    if imm & attr.RAW:
        size_log2 = imm >> attr.RAW_SIZE_SHIFT & 7
        if format is None:
            program.assume(f"a texel of the image at {_place(source)} has {1 << size_log2} bytes")
        elif TEXEL_BYTES[format] != 1 << size_log2:
            raise program.error(
                access, f"this moves {1 << size_log2} bytes, which is not one texel of {format}"
            )
        # GLASM has few image units, but can move the bits of any format, so it needs no second view.
        if format is None or program.target != "glasm":
            return image._replace(number_type="uint", format=_RAW_FORMATS[size_log2])
    if info is None:
        program.assume(f"the handle at {_place(source)} names an image of floats")
    if format is None and fn.opcode(access) == op.IMAGE_LOAD and not program.profile.typeless_image_loads:
        raise program.error(access, "the image's format is not known, and the host cannot load without one")
    return image._replace(number_type="float" if info is None else info.number_type, format=format)
