"""Gives each storage image one view, when OpenGL has too few image units for one view in each format.

An image that is accessed both as bits and as numbers keeps the view of its bits, and the shader converts.
"""

import re
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program, Texture
from shaderlift.ir.types import F32, U32
from shaderlift.passes.descriptors.formats import IDENTITY, Format

OPENGL_IMAGE_UNITS: Final = 8  # that every driver has; NVIDIA's has no more
_NUMBERS: Final = {"": "unorm", "s": "snorm", "i": "sint", "u": "uint", "f": "float"}


def share_image_views(program: Program) -> None:
    fn = program.fn
    accesses = fn.find(op.STORAGE_IMAGE)
    views, program.images = program.images, []
    raw_views = [views[attr.resource_of(fn.imm(access))] for access in accesses if fn.imm(access) & attr.RAW]
    bits_of = {_image_of(view): view for view in raw_views}
    ir = Builder(fn)
    for access in accesses:
        view = views[attr.resource_of(fn.imm(access))]
        convertible = view.format is not None and not fn.imm(access) & attr.SPARSE
        shared = bits_of.get(_image_of(view), view) if convertible else view
        if shared not in program.images:
            program.images.append(shared)
        fn.set_imm(access, _with_resource(fn.imm(access), program.images.index(shared)))
        if view.format and view != shared:
            _convert(ir, access, _format(view.format))


def _image_of(view: Texture) -> Texture:
    return view._replace(number_type="uint", format=None)


def _with_resource(imm: i64, index: i64) -> i64:
    return imm + (index - attr.resource_of(imm) << attr.RESOURCE_SHIFT)


def _format(name: str) -> Format:
    widths = [int(width) for channels, width in re.findall(r"([rgba]+)(\d+)", name) for _ in channels]
    return Format(widths, _NUMBERS[name.lstrip("rgba0123456789")], IDENTITY)


def _convert(ir: Builder, access: Value, format: Format) -> None:
    fn = ir.fn
    ir.at(access)
    if fn.opcode(access) == op.IMAGE_STORE:
        fn.set_arg(access, 2, _texel(ir, format.encode(ir, _words(ir, fn.arg(access, 2)))))
    elif fn.opcode(access) == op.IMAGE_LOAD:
        fn.replace(access, _texel(ir, format.decode(ir, _words(ir, ir.copy(access, fn.imm(access))))))


def _words(ir: Builder, texel: Value) -> list[Value]:
    return [ir.bitcast(U32, ir.extract(texel, channel)) for channel in range(4)]


def _texel(ir: Builder, words: list[Value]) -> Value:
    padded = words + [ir.u32(0)] * (4 - len(words))
    return ir.vector_of(vec[Value]([ir.bitcast(F32, word) for word in padded]))
