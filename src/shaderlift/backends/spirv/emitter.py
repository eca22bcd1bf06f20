"""What every part of the back end shares: the module, and the ids of the IR's types and values."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.function import zeros
from shaderlift.ir.handles import Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.program import Program
from shaderlift.ir.wrapping import WORD
from shaderlift.spirv import spv
from shaderlift.spirv.module import Module

# As in a module's header.
VERSION_1_4: Final = 0x10400
VERSION_1_5: Final = 0x10500
VERSION_1_6: Final = 0x10600
_NEVER: Final = 0x7FFF_FFFF

# The ranges of `Emitter.declared`.
BANK_KEYS: Final = 1 << 32
BUFFER_KEYS: Final = 2 << 32
SPACE_KEYS: Final = 3 << 32
BLOCK_TYPE_KEYS: Final = 4 << 32
INTERFACE_KEYS: Final = 5 << 32
IMAGE_KEYS: Final = 6 << 32
RESIDENCY_KEYS: Final = 7 << 32
GROUP_SIZE_KEYS: Final = 8 << 32
WORD_PAIR_KEY: Final = 9 << 32


@final
class Emitter:
    def __init__(self, program: Program, numbers: BindingNumbers) -> None:
        major, minor = program.profile.spirv_version
        self.program: Final = program
        self.fn: Final = program.fn
        self.numbers: Final = numbers
        self.module: Final = Module(major << 16 | minor << 8)
        self.main: Final = self.module.new_id()
        self.ids = zeros(program.fn.size)
        self.interface = vec[i64]()
        self.has_names: Final = bool(program.shader.names)
        self.resources: Final[list[tuple[int, int, int]]] = []  # id, kind and index, only to be named
        self._set_by_kind: Final = program.shader.abi.bindings is not None
        # Variables, declared on first use. Each part of the back end has its own range of keys.
        self.declared: Final = IntMap()
        self._types = zeros(len(types.NAMES))
        self.source_file: Final[i64] = self.module.string("guest") if program.debug_info else i64(0)

    def mark_line(self, value: Value) -> None:
        """The guest address stands for a line number."""
        address = self.fn.address(value)
        if 0 <= address <= WORD:
            self.module.void3(spv.OpLine, self.source_file, address, 0)
        else:
            self.module.void0(spv.OpNoLine)

    def type(self, type: i64) -> i64:
        return self._types[type] or self._declare_type(type)

    def _declare_type(self, type: i64) -> i64:
        module = self.module
        if types.length_of(type) > 1:
            id = module.type_vector(self.type(types.element_of(type)), types.length_of(type))
        elif type == types.VOID:
            id = module.type_void()
        elif type == types.BOOL:
            id = module.type_bool()
        elif types.is_float(type):
            id = module.type_float(types.width_of(type))
        else:
            id = module.type_int(types.width_of(type), False)
        if type == types.U64:
            self.require("int64", spv.CapabilityInt64)
        elif type == types.F64:
            self.require("float64", spv.CapabilityFloat64)
        self._types[type] = id
        return id

    def type_of(self, value: Value) -> i64:
        return self.type(self.fn.type(value))

    def number_type(self, name: str, length: i64) -> i64:
        """A 32-bit scalar or vector, by the model's name for its kind."""
        if name != "sint":
            return self.type(types.vector_of(types.F32 if name == "float" else types.U32, length))
        scalar = self.module.type_int(32, True)
        return scalar if length == 1 else self.module.type_vector(scalar, length)

    def id(self, value: Value) -> i64:
        """Never a forward reference: all but constants have been emitted before their uses."""
        return self.ids[value] or self._declare_constant(value)

    def _declare_constant(self, value: Value) -> i64:
        fn, module = self.fn, self.module
        type = fn.type(value)
        if fn.opcode(value) == op.UNDEFINED:
            id = module.constant_null(self.type(type))  # OpUndef could poison what is computed from it
        elif not fn.is_constant(value):
            raise AssertionError(f"{op.TABLE[fn.opcode(value)].name} is used before it is defined")
        elif type == types.BOOL:
            id = module.constant_bool(fn.imm(value) != 0)
        elif types.width_of(type) == 64:
            id = module.constant64(self.type(type), fn.imm(value))
        else:
            id = module.constant(self.type(type), fn.imm(value))
        self.ids[value] = id
        return id

    def arg(self, value: Value, index: i64) -> i64:
        return self.id(self.fn.arg(value, index))

    def u32(self, bits: i64) -> i64:
        return self.module.constant(self.type(types.U32), bits)

    def require(self, feature: str, capability: i64, extension: str = "", core_since: i64 = _NEVER) -> None:
        """`feature` is the Profile's name for it, if it has one."""
        self.module.capability(capability)
        if feature:
            self.program.usage.features.add(feature)
        if extension and self.module.version < core_since:
            self.module.extension(extension)

    def variable(self, type: i64, storage_class: i64, initializer: i64 = 0) -> i64:
        id = self.module.variable(self.module.type_pointer(storage_class, type), storage_class, initializer)
        in_or_out = storage_class == spv.StorageClassInput or storage_class == spv.StorageClassOutput
        if in_or_out or (self.module.version >= VERSION_1_4 and storage_class != spv.StorageClassFunction):
            self.interface = append(self.interface, id)
        return id

    def resource(self, type: i64, storage_class: i64, binding: i64, kind: i64, index: i64) -> i64:
        """`kind` is one of those of `binding_numbers`. With `Abi.bindings` it is the set."""
        id = self.variable(type, storage_class)
        if self.has_names:
            self.resources.append((id, kind, index))
        self.module.decorate(id, spv.DecorationDescriptorSet, kind if self._set_by_kind else i64(0))
        self.module.decorate(id, spv.DecorationBinding, binding)
        return id
