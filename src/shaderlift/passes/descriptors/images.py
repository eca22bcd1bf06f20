"""Turns an access through an image descriptor into one to a texture or a storage image.

The caller's view supplies the descriptor's levels, layers and, for a texture, swizzle. The code depends
only on its type and the kind of its numbers; for a storage image also on its format and swizzle.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program, Texture
from shaderlift.ir.surgery import switch
from shaderlift.ir.types import F32, F32X2, F32X4, U32, U32X3
from shaderlift.ir.wrapping import WORD
from shaderlift.model import ShaderError
from shaderlift.model.formats import TEXEL_BYTES
from shaderlift.model.gcn_descriptors import image_descriptor, is_unnormalised
from shaderlift.passes.descriptors import coordinates
from shaderlift.passes.descriptors.coordinates import vector
from shaderlift.passes.descriptors.formats import IDENTITY, swizzled, unswizzled
from shaderlift.passes.descriptors.places import UNKNOWN, Places, lies_at

# The operands of an access, after the two halves of the descriptor.
_SAMPLER: Final = 2
_OFFSETS: Final = 3
_BIAS: Final = 4
_REFERENCE: Final = 5
_ADDRESS: Final = 6
_DATA: Final = 9

# Word 3 of the descriptors that are assumed where none is known.
_PLAIN_2D: Final = 9 << 28 | IDENTITY
_PLAIN_CUBE: Final[i64] = 11 << 28 | IDENTITY
_BUILT: Final = -1  # in place of a sampler's place


@final
class _Kind:
    """The fields of a descriptor that the code depends on."""

    def __init__(self, formats: int, fields: int) -> None:
        descriptor = image_descriptor((0, formats << 16, 0, fields))
        self.fields: Final[i64] = fields
        self.type: Final[str] = descriptor.type or ""
        self.multisample: Final = descriptor.multisample
        self.number_type: Final = descriptor.number_type
        self.format: Final = descriptor.format
        self.has_format: Final = descriptor.data_format != 0
        self.is_fmask: Final = descriptor.is_fmask
        self.has_levels: Final = descriptor.last_level > descriptor.first_level


# A game has few kinds of image.
_kind_of: Final[Callable[[int, int], _Kind]] = lru_cache(256)(_Kind)


@final
class _Image:
    """What the accesses through the descriptor at one place share."""

    def __init__(self, places: Places, place: i64) -> None:
        formats, fields = places.read(place + 6, 2), places.read(place + 12)
        self.place: Final = place
        self.kind: Final = None if formats < 0 or fields < 0 else _kind_of(formats, fields)
        self.is_written = False
        # Each texture, and whether its sampler counts texels; by sampler, comparison and shape.
        self.textures: Final[dict[int, tuple[i64, bool]]] = {}


def lower_images(program: Program, places: Places, accesses: list[Value]) -> None:
    fn, images = program.fn, _Images(program, places)
    for access in accesses:
        # A texture would not show what the shader itself has stored.
        if fn.opcode(access) == op.WRITE_IMAGE:
            for place in images.places_of(access):
                images.at(place).is_written = True
    for access in accesses:
        fn.replace(access, images.lowered(access))


@final
class _Images:
    def __init__(self, program: Program, places: Places) -> None:
        self._program: Final = program
        self._places: Final = places
        self._ir: Final = Builder(program.fn)
        self._known: Final[dict[int, _Image]] = {}

    def at(self, place: int) -> _Image:
        image = self._known.get(place)
        if image is None:
            image = self._known[place] = _Image(self._places, place)
        return image

    def places_of(self, access: Value) -> list[int]:
        fn = self._program.fn
        found = self._places.of_descriptor(fn.arg(access, 0), fn.arg(access, 1))
        if not found:
            raise self._program.error(access, "the image descriptor cannot be traced")
        return found

    def lowered(self, access: Value) -> Value:
        self._ir.at(access)
        sampler = self._program.fn.arg(access, _SAMPLER)
        samplers = (self._places.of_descriptor(sampler) if sampler else []) or [_BUILT]
        images = self.places_of(access)
        if len(images) == 1 and len(samplers) == 1:
            return self._through(access, images[0], samplers[0])
        return self._through_one_of(access, images, samplers)

    def _through_one_of(self, access: Value, images: list[int], samplers: list[int]) -> Value:
        fn, ir = self._program.fn, self._ir
        pairs = [(image, place) for image in images for place in samplers]
        conditions: list[Value] = []
        for image, place in pairs[:-1]:
            same_sampler = (
                lies_at(ir, place, fn.arg(access, _SAMPLER)) if len(samplers) > 1 else ir.boolean(True)
            )
            conditions.append(ir.and_(lies_at(ir, image, fn.arg(access, 0), fn.arg(access, 1)), same_sampler))
        return switch(
            ir, conditions, lambda number: self._through(access, pairs[number][0], pairs[number][1])
        )

    def _through(self, access: Value, image: int, sampler: int) -> Value:
        return _ImageAccess(self._program, self._ir, self._places, access, self.at(image)).build(sampler)


@final
class _ImageAccess:
    def __init__(self, program: Program, ir: Builder, places: Places, access: Value, image: _Image) -> None:
        fn = program.fn
        self._program: Final = program
        self._fn: Final = fn
        self._ir: Final = ir
        self._places: Final = places
        self._access: Final = access
        self._imm: Final = fn.imm(access)
        self._image: Final = image
        self._place: Final = image.place
        self._taken: i64 = 0  # words of the address

        kind = image.kind
        if kind is None:
            where = program.source(image.place >> 32, image.place & WORD)
            is_cube = coordinates.are_on_a_face(fn, fn.arg(access, _ADDRESS))
            program.assume(f"the descriptor at {where} is of a {'cube' if is_cube else '2d'} image of floats")
            kind = _kind_of(0, _PLAIN_CUBE if is_cube else _PLAIN_2D)
        self._kind: Final = kind

    def build(self, sampler: i64) -> Value:
        """Gives four words."""
        ir, purpose = self._ir, self._imm & attr.PURPOSE
        results: list[Value] = []
        if not self._kind.type:
            pass  # A null descriptor gives zeros, and drops stores.
        elif self._kind.is_fmask:
            results = self._fragment_numbers()
        elif purpose <= attr.TO_FIND_LEVEL:
            results = self._filtered(sampler)
        elif purpose == attr.TO_MEASURE:
            results = self._measures()
        elif self._image.is_written:
            results = self._in_storage()
        else:
            results = self._fetched()
        words = vec[Value]([ir.u32(0)] * 4)
        for index in range(i64(len(results))):
            words[index] = ir.bitcast(U32, results[index])
        return ir.vector_of(words)

    def _refusal(self, reason: str) -> ShaderError:
        return self._program.error(self._access, reason)

    def _take(self, count: i64, type: i64) -> list[Value]:
        """The next words of the address."""
        fn, first = self._fn, self._taken
        self._taken += count
        words = [
            fn.arg(fn.arg(self._access, _ADDRESS + (at >> 2)), at & 3) for at in range(first, first + count)
        ]
        return [self._ir.bitcast(type, word) for word in words]

    def _elements(self, texel: Value, count: i64 = 4) -> list[Value]:
        return [self._ir.extract(texel, element) for element in range(count)]

    def _flat_shape(self) -> i64:
        """Whether there is a layer is for the instruction to say. Unfiltered, a cube is layers."""
        type = self._kind.type
        if type == "3d":
            return attr.SHAPE_3D
        layered = self._imm & attr.LAYERED != 0 or type == "cube"
        return (attr.SHAPE_1D if type.startswith("1d") else attr.SHAPE_2D) + (1 if layered else 0)

    def _resource(self, resources: list[Texture], wanted: Texture) -> i64:
        if wanted not in resources:
            resources.append(wanted)
        return wanted.shape | resources.index(wanted) << attr.RESOURCE_SHIFT

    def _view(self, shape: i64) -> Texture:
        kind, place = self._kind, self._place
        return Texture(place >> 32, place & WORD, shape, kind.number_type, multisample=kind.multisample)

    def _unfiltered(self, shape: i64) -> i64:
        known = self._image.textures.get(shape)
        if known is None:
            texture = self._resource(self._program.textures, self._view(shape))
            known = self._image.textures[shape] = texture, False
        return known[0]

    def _texel_position(self, shape: i64) -> Value:
        return vector(self._ir, self._take(attr.dimensions(shape) + (1 if attr.is_array(shape) else 0), U32))

    def _fragment_numbers(self) -> list[Value]:
        """Four bits for each sample. A host's image is never compressed, so sample n is in fragment n."""
        if self._imm & attr.PURPOSE != attr.TO_FETCH:
            raise self._refusal("an FMASK can only be loaded from")
        ir = self._ir
        return swizzled(ir, [ir.u32(0x7654_3210), ir.u32(0xFEDC_BA98)], self._kind.fields, True)

    def _fetched(self) -> list[Value]:
        ir, shape, multisample = self._ir, self._flat_shape(), self._kind.multisample
        position = self._texel_position(shape)
        last = self._take(1, U32)[0] if multisample or self._imm & attr.LEVEL else ir.u32(0)
        texture = self._unfiltered(shape)
        level, sample = (NONE, last) if multisample else (last, NONE)
        return self._elements(ir.build(op.FETCH, F32X4, texture, NONE, position, level, sample))

    def _measures(self) -> list[Value]:
        ir, shape, multisample = self._ir, self._flat_shape(), self._kind.multisample
        texture = self._unfiltered(shape)
        size = ir.build(op.TEXTURE_SIZE, U32X3, texture, NONE, NONE if multisample else self._take(1, U32)[0])
        levels = ir.u32(1) if multisample else ir.build(op.TEXTURE_LEVELS, U32, texture)
        length = attr.size_length(shape)
        return [*self._elements(size, length), *[ir.u32(1)] * (3 - length), levels]

    def _in_storage(self) -> list[Value]:
        program, ir, kind = self._program, self._ir, self._kind
        purpose, shape, format = self._imm & attr.PURPOSE, self._flat_shape(), kind.format
        position = self._texel_position(shape)
        if kind.multisample or (self._imm & attr.LEVEL and self._take(1, U32)[0] != ir.u32(0)):
            raise self._refusal("a host's storage image has one level and one sample")
        if format is None and kind.has_format:
            raise self._refusal("a host has no storage image of the descriptor's format")
        view, data = self._view(shape)._replace(format=format), self._fn.arg(self._access, _DATA)
        if purpose == attr.TO_UPDATE:
            return [self._atomic(view, position, data)]
        image = self._resource(program.images, view)
        if purpose == attr.TO_STORE:
            channels = unswizzled(ir, self._elements(data), kind.fields)
            stored = vector(ir, [ir.bitcast(F32, channel) for channel in channels])
            ir.effect(op.IMAGE_STORE, image, NONE, position, stored)
            return []
        if format is None and not program.profile.typeless_image_loads:
            raise self._refusal("the image's format is not known, and the host cannot load without one")
        texel = self._elements(ir.build(op.IMAGE_LOAD, F32X4, image, NONE, position))
        return swizzled(ir, texel, kind.fields, kind.number_type != "float")

    def _atomic(self, view: Texture, position: Value, data: Value) -> Value:
        program, ir, format = self._program, self._ir, view.format
        if format is not None and TEXEL_BYTES[format] != 4:
            raise self._refusal(f"a host has no atomics on {format} images")
        # GLASM has few image units, but can move the bits of any format.
        if format is None or program.target != "glasm":
            view = view._replace(number_type="uint", format="r32u")
        operation = self._imm & attr.OPERATION
        imm = self._resource(program.images, view) | operation | attr.RAW | 2 << attr.RAW_SIZE_SHIFT
        compares = operation in (attr.COMPARE_EXCHANGE, attr.FLOAT_COMPARE_EXCHANGE)
        expected = ir.extract(data, 1) if compares else NONE
        return ir.build(op.IMAGE_ATOMIC, U32, imm, NONE, position, ir.extract(data, 0), expected)

    def _with_sampler(self, shape: i64, sampler: i64) -> tuple[i64, bool]:
        """The texture, and whether its sampler counts texels."""
        shadow = self._fn.arg(self._access, _REFERENCE) != NONE
        if self._kind.multisample:
            raise self._refusal("a multisampled image cannot be filtered")
        if sampler == _BUILT:
            return self._with_built_sampler(shape, shadow)
        key: int = (sampler + 1) << 4 | (8 if shadow else 0) | shape
        known = self._image.textures.get(key)
        if known is None:
            place, first = self._place, self._places.read(sampler)
            if first < 0:
                self._program.assume("a sampler whose descriptor is not known takes normalised coordinates")
            number_type, bank, offset = self._kind.number_type, sampler >> 32, sampler & WORD
            view = Texture(place >> 32, place & WORD, shape, number_type, shadow, False, None, bank, offset)
            known = self._resource(self._program.textures, view), first >= 0 and is_unnormalised((first,))
            self._image.textures[key] = known
        return known

    def _with_built_sampler(self, shape: i64, shadow: bool) -> tuple[i64, bool]:
        fn, sampler = self._fn, self._fn.arg(self._access, _SAMPLER)
        words: tuple[int, ...] = tuple([self._places.number(fn.arg(sampler, at)) for at in range(4)])
        if UNKNOWN in words:
            raise self._refusal("the sampler descriptor cannot be traced")
        view = self._view(shape)._replace(shadow=shadow, sampler_words=words)
        return self._resource(self._program.textures, view), is_unnormalised(words)

    def _cube_shape(self) -> i64:
        depth: i64 = self._places.read(self._place + 16, 2) if self._fn.arg(self._access, 1) else UNKNOWN
        return attr.SHAPE_CUBE_ARRAY if depth > 0 and depth & 0x1FFF else attr.SHAPE_CUBE

    def _filtered(self, sampler: i64) -> list[Value]:
        fn, ir, imm = self._fn, self._ir, self._imm
        is_cube = self._kind.type == "cube"
        shape = self._cube_shape() if is_cube else self._flat_shape()
        texture, in_texels = self._with_sampler(shape, sampler)
        dimensions = 2 if is_cube else attr.dimensions(shape)
        gradients = [self._take(dimensions, F32) for _ in range(2 if imm & attr.GRADIENTS else 0)]
        position = self._take(dimensions, F32)
        layer = self._take(1 if is_cube or attr.is_array(shape) else 0, F32)
        if is_cube:
            face, cube = coordinates.face_and_cube(ir, layer[0])
            position = coordinates.cube_direction(ir, face, position[0], position[1])
            gradients = [coordinates.on_face(ir, face, along[0], along[1], 0.0) for along in gradients]
            layer = [cube] if attr.is_array(shape) else []
        elif in_texels or imm & attr.UNNORMALISED:
            size = ir.build(op.TEXTURE_SIZE, U32X3, texture, NONE, ir.u32(0))
            for axis in range(dimensions):
                texel = ir.apply(op.RCP, ir.build(op.U2F, F32, 0, ir.extract(size, axis)))
                for scaled in (position, *gradients):
                    scaled[axis] = ir.fmul(scaled[axis], texel)
        if imm & attr.PURPOSE == attr.TO_FIND_LEVEL:
            if self._program.stage != "fragment":
                raise self._refusal("only a fragment shader has a level of detail")
            return self._elements(ir.build(op.TEXTURE_LOD, F32X2, texture, NONE, vector(ir, position)), 2)

        packed = fn.arg(self._access, _OFFSETS)
        offsets = (
            coordinates.texel_offsets(ir, packed, dimensions) if packed and packed != ir.u32(0) else NONE
        )
        args = [NONE, vector(ir, position + layer), NONE, fn.arg(self._access, _REFERENCE), offsets]
        if imm & attr.PURPOSE == attr.TO_GATHER:
            return self._gathered(texture, args)
        return self._sampled(texture, args, [vector(ir, along) for along in gradients])

    def _gathered(self, texture: i64, args: list[Value]) -> list[Value]:
        kind, imm = self._kind, self._imm
        at_zero = imm & attr.LEVEL_ZERO or (imm & attr.LEVEL and self._take(1, U32)[0] == self._ir.u32(0))
        if not at_zero and kind.has_levels:
            raise self._refusal("a host gathers only from the first level")
        channel = 0 if args[op.REFERENCE_ARG] else imm & 3 << attr.CHANNEL_SHIFT
        return self._elements(self._ir.build_long(op.GATHER, F32X4, texture | channel, vec[Value](args)))

    def _sampled(self, texture: i64, args: list[Value], gradients: list[Value]) -> list[Value]:
        ir, imm, bias = self._ir, self._imm, self._fn.arg(self._access, _BIAS)
        lowest = self._take(1, F32)[0] if imm & attr.LOWEST_LEVEL else NONE
        if imm & attr.LEVEL:
            args[op.LEVEL_ARG] = self._take(1, F32)[0]
        elif imm & attr.LEVEL_ZERO:
            args[op.LEVEL_ARG] = ir.number(F32, 0.0)
        elif not gradients and self._program.stage != "fragment":
            raise self._refusal("only a fragment shader can compute the level of detail")
        elif bias:
            args[op.LEVEL_ARG], texture = bias, texture | attr.BIAS
        args += [*(gradients or [NONE, NONE]), lowest]
        return self._elements(ir.build_long(op.SAMPLE, F32X4, texture, vec[Value](args)))
