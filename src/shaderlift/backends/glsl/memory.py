"""Constant banks, storage buffers, device addresses, and shared and local memory.

A *view* is the type of element that memory is accessed as. In Vulkan a buffer has a block for each of its
views, all on one binding. In OpenGL it has one block, and `buffer_adapters` provide the other views.
"""

from typing import Final, final

from librt.strings import StringWriter
from mypy_extensions import i64

from shaderlift.backends.glsl import buffer_adapters
from shaderlift.backends.glsl.literals import write_decimal
from shaderlift.backends.glsl.typenames import FLOAT, UINT
from shaderlift.backends.glsl.unit import Unit
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.function import zeros
from shaderlift.ir.handles import Value
from shaderlift.ir.program import PARAMETER_BANK
from shaderlift.ir.usage import BANKS

# The views, which index the lists below. Those between are of two and of four words.
_WORD: Final = 0
_LONG: Final = 3
_SINGLE: Final = 4
_ELEMENTS: Final = ["uint", "uvec2", "uvec4", "uint64_t", "float"]
_SUFFIXES: Final = ["", "_x2", "_x4", "_long", "_float"]
_REFERENCES: Final = ["Word", "Pair", "Quad", "Long"]
_ARRAY_PLACES: Final = {attr.SHARED: "smem[$02]", attr.LOCAL: "lmem[$02]", attr.TALLY: "tally[$02]"}

_ATOMICS: Final = {
    attr.ADD: "Add",
    attr.UMIN: "Min",
    attr.UMAX: "Max",
    attr.AND: "And",
    attr.OR: "Or",
    attr.XOR: "Xor",
    attr.EXCHANGE: "Exchange",
    attr.COMPARE_EXCHANGE: "CompSwap",
}


def atomic_call(unit: Unit, atomic: Value, family: str, target: str) -> str:
    """`family` is how the names of the functions begin."""
    operation = unit.fn.imm(atomic) & attr.OPERATION
    if operation not in _ATOMICS:
        raise unit.program.error(atomic, "no pass has lowered this atomic, which GLSL lacks")
    operands = "$3u, $2u" if operation == attr.COMPARE_EXCHANGE else "$2u"
    return f"{family}{_ATOMICS[operation]}({target}, {operands})"


@final
class Banks:
    """Each is an array of floats or of integers, whichever it is more often read as."""

    def __init__(self, unit: Unit) -> None:
        self._unit: Final = unit
        self._float_leads: Final = zeros(BANKS)

    def count(self, load: Value) -> None:
        bank = self._unit.fn.imm(load)
        self._float_leads[bank] += 1 if self._unit.fn.type(load) == types.F32 else -1

    def kind(self, bank: i64) -> i64:
        return FLOAT if self._float_leads[bank] > 0 else UINT

    def write_name(self, out: StringWriter, bank: i64) -> None:
        """Without the stage's prefix."""
        if bank == PARAMETER_BANK:
            out.write("params")
        else:
            out.append(ord("c"))
            write_decimal(out, bank)

    def declare(self) -> None:
        unit, out = self._unit, self._unit.declarations
        sizes = unit.program.usage.bank_sizes
        for bank in range(i64(BANKS)):
            if sizes[bank] and unit.numbers.banks[bank] < 0:
                from shaderlift.backends.glsl.driver_banks import declare_in_place

                declare_in_place(unit, bank, self.kind(bank))
            elif sizes[bank]:
                out.write("layout(std140, binding = ")
                write_decimal(out, unit.numbers.banks[bank])
                out.write(") uniform ")
                out.write(unit.prefix)
                self.write_name(out, bank)
                out.write("_block { vec4 " if self.kind(bank) == FLOAT else "_block { uvec4 ")
                out.write(unit.prefix)
                self.write_name(out, bank)
                out.append(ord("["))
                write_decimal(out, sizes[bank] >> 4)
                out.write("]; };\n")


@final
class Memory:
    def __init__(self, unit: Unit) -> None:
        self._unit: Final = unit
        self._fn: Final = unit.fn
        self._templates: Final[dict[int, str]] = {}
        self._views: Final = zeros(len(unit.program.buffers))  # a bit for each that a buffer declares
        self._device_views: i64 = 0
        if not unit.vulkan and unit.program.buffers:
            self._choose_views()

    def size_of(self, access: Value) -> i64:
        """In bytes, of the array that is accessed; 0 if that is not known."""
        return self._size(self._fn.imm(access) & attr.SPACE)

    def is_dynamic(self, access: Value) -> bool:
        """Whether its constant address lies in shared memory that only the launch adds."""
        fn, program = self._fn, self._unit.program
        if program.shared_bytes is not None or fn.imm(access) & attr.SPACE != attr.SHARED:
            return False
        address = fn.arg(access, 0)
        return fn.is_constant(address) and fn.imm(address) >> 2 >= program.static_shared_words()

    def _size(self, space: i64) -> i64:
        program = self._unit.program
        if space == attr.SHARED:
            return program.shared_bytes or 0
        return program.local_bytes if space == attr.LOCAL else attr.TALLY_BYTES if space == attr.TALLY else 0

    def _view(self, access: Value) -> i64:
        """Negative if it is narrower than a word."""
        fn, imm = self._fn, self._fn.imm(access)
        if fn.opcode(access) != op.ATOMIC:
            return attr.size_log2(imm) - 2
        if fn.type(access) == types.U64:
            return _LONG
        return _SINGLE if imm & attr.OPERATION == attr.FLOAT_ADD else _WORD

    def _choose_views(self) -> None:
        views = self._views
        for access in self._fn.find(op.MEMORY):
            if self._fn.imm(access) & attr.SPACE == attr.BUFFER and self._view(access) >= 0:
                index = attr.resource_of(self._fn.imm(access))
                views[index] |= 1 << self._view(access)
        for index in range(len(views)):
            if views[index] & (views[index] - 1):
                views[index] = 1 << (_LONG if views[index] >> _LONG & 1 else _WORD)

    def template(self, access: Value) -> str:
        key = self._fn.imm(access) << 8 | self._fn.opcode(access)
        template = self._templates.get(key)
        if template is None:
            template = self._templates[key] = self._make_template(access)
        return template

    def _make_template(self, access: Value) -> str:
        unit, opcode, imm = self._unit, self._fn.opcode(access), self._fn.imm(access)
        space, view = imm & attr.SPACE, self._view(access)
        if space < attr.DEVICE or view < 0 or (space > attr.BUFFER and view != _WORD):
            raise unit.program.error(access, "no pass has lowered this access, which GLSL lacks")
        if view == _LONG:
            extension = "GL_EXT_shader_atomic_int64" if unit.vulkan else "GL_NV_shader_atomic_int64"
            unit.require("int64_atomics", extension)
            if not unit.vulkan:
                unit.require("int64_atomics", "GL_NV_gpu_shader5")
        if space == attr.DEVICE:
            place = self._device_place(view, attr.size_log2(imm), opcode == op.ATOMIC)
        elif space == attr.BUFFER:
            index = attr.resource_of(imm)
            if not unit.vulkan and self._views[index] != 1 << view:
                return self._adapted(access, index)
            self._views[index] |= 1 << view
            place = f"{self._buffer_name(index, view)}[$0{attr.size_log2(imm)}]"
        else:
            place = _ARRAY_PLACES[space]
        if opcode != op.ATOMIC:
            return place if opcode == op.LOAD else place + " = $2u"
        if view != _SINGLE:
            return atomic_call(unit, access, "atomic", place)
        unit.require("float_atomics", "GL_EXT_shader_atomic_float")
        return f"floatBitsToUint(atomicAdd({place}, $2f))"

    def _buffer_name(self, index: i64, view: i64) -> str:
        return f"{self._unit.prefix}buf{index}{_SUFFIXES[view] if self._unit.vulkan else ''}"

    def _adapted(self, access: Value, index: i64) -> str:
        unit, opcode, imm = self._unit, self._fn.opcode(access), self._fn.imm(access)
        name, in_longs = self._buffer_name(index, _WORD), self._views[index] == 1 << _LONG
        words = 1 << (attr.size_log2(imm) - 2)
        if opcode == op.LOAD:
            return f"{buffer_adapters.load(unit, name, in_longs, words)}($0u)"
        if opcode == op.STORE:
            return f"{buffer_adapters.store(unit, name, in_longs, words)}($0u, $2u)"
        call = atomic_call(unit, access, f"{name}_atomic", "$0u")
        buffer_adapters.atomic(unit, name, _ATOMICS[imm & attr.OPERATION])
        return call

    def _device_place(self, view: i64, size_log2: i64, atomic: bool) -> str:
        unit = self._unit
        address = f"uvec2($0{'AABCD'[size_log2]}, $1u)"
        if unit.vulkan:
            unit.require("device_addresses", "GL_EXT_buffer_reference")
            unit.require("device_addresses", "GL_EXT_buffer_reference_uvec2")
            self._device_views |= 1 << view
            return f"{_REFERENCES[view]}({address}).value"
        unit.require("device_addresses", "GL_NV_shader_buffer_load")
        unit.require("device_addresses", "GL_NV_gpu_shader5")
        if atomic:  # these functions take the pointer itself
            return f"({_ELEMENTS[view]} *)packPtr({address})"
        qualifier = "volatile " if unit.program.usage.coherent else ""
        return f"(({qualifier}{_ELEMENTS[view]} *)packPtr({address}))[0]"

    def declare(self) -> None:
        """Once every access has its template."""
        unit, usage = self._unit, self._unit.program.usage
        if not usage.spaces:
            return
        for view in range(len(_REFERENCES)):
            if self._device_views >> view & 1:
                alignment: i64 = 8 if view == _LONG else 4 << view
                unit.declarations.write(
                    f"layout(buffer_reference, std430, buffer_reference_align = {alignment})"
                    f" {'coherent volatile ' if usage.coherent else ''}buffer {_REFERENCES[view]}"
                    f" {{ {_ELEMENTS[view]} value; }};\n"
                )
        for index in range(len(self._views)):
            for view in range(len(_ELEMENTS)):
                if self._views[index] >> view & 1:
                    self._declare_buffer(index, view)
        if usage.spaces >> attr.SHARED & 1:
            self._declare_shared()
        if usage.spaces >> attr.TALLY & 1:
            unit.declarations.write("shared uint tally[4];\n")
        if usage.spaces >> attr.LOCAL & 1:
            words = int(self._size(attr.LOCAL) + 3) // 4
            initial = f" = uint[]({', '.join(['0u'] * words)})" if unit.program.initialises_locals() else ""
            unit.locals.write(f"    uint lmem[{words}]{initial};\n")

    def _declare_buffer(self, index: i64, view: i64) -> None:
        unit, usage, name = self._unit, self._unit.program.usage, self._buffer_name(index, view)
        coherent = "coherent " if usage.coherent else ""
        readonly = "" if index in usage.written_buffers else "readonly "
        unit.declarations.write(
            f"layout(std430, binding = {unit.numbers.buffers[index]}) {coherent}{readonly}"
            f"buffer {name}_block {{ {_ELEMENTS[view]} {name}[]; }};\n"
        )

    def _declare_shared(self) -> None:
        unit, out = self._unit, self._unit.declarations
        if unit.program.shared_bytes is not None:
            out.write(f"shared uint smem[{(self._size(attr.SHARED) + 3) // 4}];\n")
            return
        words = int(unit.program.static_shared_words())
        if unit.vulkan:
            out.write(f"layout(constant_id = 3) const uint SHARED_WORDS = {words}u;\n")
        else:
            unit.declare_macro("SHARED_WORDS", words)
            unit.program.assume("no shared memory is dynamic, unless the macro SHARED_WORDS is defined")
        out.write("shared uint smem[SHARED_WORDS];\n")
