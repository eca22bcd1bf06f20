"""With `Abi.bindings`: the banks that were no uniform blocks, in terms that the source could have used.

The compiler's bank is an array of constants. The driver's is a local array, in which addresses and handles
are made up: the code only subtracts and compares them.
"""

from librt.strings import StringWriter

from shaderlift.backends.glsl.literals import write_literal
from shaderlift.backends.glsl.typenames import FLOAT
from shaderlift.backends.glsl.unit import Unit
from shaderlift.backends.source_bindings import source_layout
from shaderlift.ir import opcodes as op
from shaderlift.model import Source

_BUILTINS = {
    "base_vertex": "uint(gl_BaseVertexARB)",
    "base_instance": "uint(gl_BaseInstanceARB)",
    "draw": "uint(gl_DrawIDARB)",
    **{f"group_size_{axis}": f"gl_WorkGroupSize.{axis}" for axis in "xyz"},
    **{f"groups_{axis}": f"gl_NumWorkGroups.{axis}" for axis in "xyz"},
}
_SIZE = 8  # in a storage descriptor


def declare_in_place(unit: Unit, bank: int, kind: int) -> None:
    name, type = f"{unit.prefix}c{bank}", "vec4" if kind == FLOAT else "uvec4"
    data = unit.program.shader.constants.get(bank)
    if data is not None:
        _declare_constants(unit.declarations, name, type, kind, data)
        return
    words = _driver_words(unit, bank)
    offsets = _offsets_read(unit, bank, words)
    unit.locals.write(f"    {type} {name}[{max(offsets) // 16 + 1}];\n")
    for offset in offsets:
        word = words[offset] if kind != FLOAT else f"uintBitsToFloat({words[offset]})"
        unit.locals.write(f"    {name}[{offset // 16}].{'xyzw'[offset // 4 % 4]} = {word};\n")
        if "ARB" in word:
            unit.enable("GL_ARB_shader_draw_parameters")
        if ".length()" in word:
            number = source_layout(unit.program).storage.index(offset - _SIZE)
            buffer = f"{unit.prefix}whole{number}"
            unit.declarations.write(
                f"layout(std430, binding = {number}) readonly buffer {buffer}_block {{ uint {buffer}[]; }};\n"
            )


def _declare_constants(out: StringWriter, name: str, type: str, kind: int, data: bytes) -> None:
    rows = max(-(-len(data) // 16), 1)
    out.write(f"const {type} {name}[{rows}] = {type}[](")
    for row in range(rows):
        out.write(f"{',' * (row > 0)}\n    {type}(")
        for offset in range(16 * row, 16 * row + 16, 4):
            out.write(", " * (offset % 16 > 0))
            write_literal(out, kind, int.from_bytes(data[offset : offset + 4], "little"))
        out.write(")")
    out.write("\n);\n")


def _driver_words(unit: Unit, bank: int) -> dict[int, str]:
    layout, words = source_layout(unit.program), dict[int, str]()
    if bank == layout.texture_bank:
        words |= {offset: f"{number}u" for number, offset in enumerate((*layout.textures, *layout.images), 1)}
    if bank == 0:
        words |= {offset: _BUILTINS[name] for offset, name in layout.builtins.items()}
        for number, offset in enumerate(layout.storage):
            size = f"uint({unit.prefix}whole{number}.length()) * 4u"
            words |= {offset: "0u", offset + 4: f"{number + 1}u", offset + _SIZE: size}
    return words


def _offsets_read(unit: Unit, bank: int, words: dict[int, str]) -> list[int]:
    """An index may lead to any handle, and to the descriptor of any buffer that is declared."""
    program, fn = unit.program, unit.fn
    offsets: set[int] = set()
    for load in fn.find(op.CONSTANTS):
        if fn.imm(load) != bank:
            continue
        if fn.is_constant(fn.arg(load, 0)):
            wanted = {int(fn.imm(fn.arg(load, 0))) & ~3}
        else:
            wanted = {each.offset for each in (*program.textures, *program.images) if each.bank == bank}
            wanted |= {
                each.offset + at for each in program.buffers if each.bank == bank for at in (0, 4, _SIZE)
            }
        if not wanted or not wanted <= words.keys():
            place = Source(bank, min(wanted)) if wanted else f"bank {bank}"
            raise program.error(load, f"no source for {program.shader.abi.bindings} can read {place}")
        offsets |= wanted
    return sorted(offsets)
