"""A SPIR-V module under construction, at the level of words.

Calls may come in any order: each instruction goes to its logical section. Ids and literals are plain
integers, and an operand contributes its low 32 bits. No capability is implied; declare what you use.
"""

from typing import Final, final

from librt.strings import BytesWriter, write_u32_le
from librt.vecs import append, extend, vec
from mypy_extensions import i64, u8, u32

from shaderlift.spirv import spv
from shaderlift.spirv.interner import Interner

# The logical sections, in the order of the specification.
CAPABILITIES: Final = 0
EXTENSIONS: Final = 1
IMPORTS: Final = 2
MEMORY_MODEL: Final = 3
ENTRY_POINTS: Final = 4
EXECUTION_MODES: Final = 5
SOURCES: Final = 6
NAMES: Final = 7
PROCESSES: Final = 8
ANNOTATIONS: Final = 9
GLOBALS: Final = 10
CODE: Final = 11

_ABSENT: Final = -1  # an optional literal that was left out
_WORD_MASK: Final = 0xFFFFFFFF
_MAX_OPERANDS: Final = 0xFFFE
_PREFIX: Final = 0xFFFF  # not an opcode: marks the interner's keys for the prefixes of operand lists


@final
class Module:
    """`version` is the header's word: 0x10500 for SPIR-V 1.5."""

    def __init__(self, version: i64) -> None:
        self.version = version
        self.current_label: i64 = 0  # zero before a function's first block
        self._bound: i64 = 1
        self._sections: Final = [BytesWriter() for _ in range(CODE + 1)]
        self._globals: Final = self._sections[GLOBALS]
        self._code: Final = self._sections[CODE]
        # A key's head is `opcode | first operand << 16`.
        self._known: Final = Interner()
        self._extensions: list[str] = []
        self._imports: dict[str, int] = {}
        self._glsl_set: i64 = 0
        self._phi_starts = vec[i64]()  # by id, the offset in the code; -1 for what is no deferred phi
        self._unpatched: i64 = 0
        self._entry_block: i64 = 0  # where in the code this function's variables belong
        self._locals = vec[i64]()  # offset in the code, type, id and initializer of each

    def new_id(self) -> i64:
        result = self._bound
        self._bound = result + 1
        return result

    def emit(self, section: i64, opcode: i64, operands: vec[i64]) -> None:
        """Append any instruction to a section. `operands` includes its result type and id."""
        out = self._sections[section]
        _begin(out, opcode, len(operands))
        _put_all(out, operands)

    # Mode setting

    def capability(self, capability: i64) -> None:
        if not self._known.get(spv.OpCapability, capability):
            self._known.add(spv.OpCapability, capability, 1)
            out = self._sections[CAPABILITIES]
            _begin(out, spv.OpCapability, 1)
            _put(out, capability)

    def extension(self, name: str) -> None:
        if name not in self._extensions:
            self.emit(EXTENSIONS, spv.OpExtension, append_string(vec[i64](), name))
            self._extensions.append(name)

    def import_set(self, name: str) -> i64:
        """The id of an extended instruction set, which is imported on first use."""
        if name not in self._imports:
            result = self.new_id()
            self.emit(IMPORTS, spv.OpExtInstImport, append_string(vec[i64]([result]), name))
            self._imports[name] = result
        return self._imports[name]

    def glsl_set(self) -> i64:
        if not self._glsl_set:
            self._glsl_set = self.import_set("GLSL.std.450")
        return self._glsl_set

    def memory_model(self, addressing: i64, memory: i64) -> None:
        """Set the module's one memory model; a later call replaces it."""
        out = self._sections[MEMORY_MODEL]
        out.truncate(0)
        _begin(out, spv.OpMemoryModel, 2)
        _put(out, addressing)
        _put(out, memory)

    def entry_point(self, model: i64, function: i64, name: str, interface: vec[i64]) -> None:
        head = append_string(vec[i64]([model, function], capacity=8), name)
        out = self._sections[ENTRY_POINTS]
        _begin(out, spv.OpEntryPoint, len(head) + len(interface))
        _put_all(out, head)
        _put_all(out, interface)

    def execution_mode(
        self, function: i64, mode: i64, x: i64 = _ABSENT, y: i64 = _ABSENT, z: i64 = _ABSENT
    ) -> None:
        out = self._sections[EXECUTION_MODES]
        _begin(out, spv.OpExecutionMode, 2 + _count(x) + _count(y) + _count(z))
        _put(out, function)
        _put(out, mode)
        _put_optional(out, x)
        _put_optional(out, y)
        _put_optional(out, z)

    # Names and decorations

    def string(self, text: str) -> i64:
        result = self.new_id()
        self.emit(SOURCES, spv.OpString, append_string(vec[i64]([result], capacity=8), text))
        return result

    def name(self, target: i64, name: str) -> None:
        self.emit(NAMES, spv.OpName, append_string(vec[i64]([target], capacity=8), name))

    def member_name(self, struct: i64, member: i64, name: str) -> None:
        self.emit(NAMES, spv.OpMemberName, append_string(vec[i64]([struct, member], capacity=8), name))

    def decorate(self, target: i64, decoration: i64, literal: i64 = _ABSENT) -> None:
        out = self._sections[ANNOTATIONS]
        _begin(out, spv.OpDecorate, 2 + _count(literal))
        _put(out, target)
        _put(out, decoration)
        _put_optional(out, literal)

    def member_decorate(self, struct: i64, member: i64, decoration: i64, literal: i64 = _ABSENT) -> None:
        out = self._sections[ANNOTATIONS]
        _begin(out, spv.OpMemberDecorate, 3 + _count(literal))
        _put(out, struct)
        _put(out, member)
        _put(out, decoration)
        _put_optional(out, literal)

    # Types: equal arguments give the same id, except for structs

    def type_void(self) -> i64:
        return self._short_type(spv.OpTypeVoid, _ABSENT, _ABSENT)

    def type_bool(self) -> i64:
        return self._short_type(spv.OpTypeBool, _ABSENT, _ABSENT)

    def type_int(self, width: i64, signed: bool) -> i64:
        return self._short_type(spv.OpTypeInt, width, 1 if signed else 0)

    def type_float(self, width: i64) -> i64:
        return self._short_type(spv.OpTypeFloat, width, _ABSENT)

    def type_vector(self, component: i64, count: i64) -> i64:
        return self._short_type(spv.OpTypeVector, component, count)

    def type_matrix(self, column: i64, count: i64) -> i64:
        return self._short_type(spv.OpTypeMatrix, column, count)

    def type_array(self, element: i64, length: i64, stride: i64 = 0) -> i64:
        """`length` is the id of a constant. Arrays that differ in stride are different types."""
        return self._short_type(spv.OpTypeArray, element, length, stride)

    def type_runtime_array(self, element: i64, stride: i64 = 0) -> i64:
        return self._short_type(spv.OpTypeRuntimeArray, element, _ABSENT, stride)

    def type_struct(self, members: vec[i64]) -> i64:
        """Always a new type, since each struct carries its own decorations."""
        return self.declare(spv.OpTypeStruct, 0, members)

    def type_pointer(self, storage_class: i64, pointee: i64) -> i64:
        return self._short_type(spv.OpTypePointer, storage_class, pointee)

    def type_function(self, return_type: i64, parameters: vec[i64]) -> i64:
        operands = vec[i64]([return_type])
        for parameter in parameters:
            operands = append(operands, parameter)
        return self.declare_once(spv.OpTypeFunction, 0, operands)

    def type_image(
        self, texel: i64, dim: i64, depth: i64, arrayed: i64, multisampled: i64, sampled: i64, format: i64
    ) -> i64:
        operands = vec[i64]([texel, dim, depth, arrayed, multisampled, sampled, format])
        return self.declare_once(spv.OpTypeImage, 0, operands)

    def type_sampled_image(self, image: i64) -> i64:
        return self._short_type(spv.OpTypeSampledImage, image, _ABSENT)

    def type_sampler(self) -> i64:
        return self._short_type(spv.OpTypeSampler, _ABSENT, _ABSENT)

    def _short_type(self, opcode: i64, a: i64, b: i64, stride: i64 = 0) -> i64:
        head = opcode | a << 16
        tail = (b & _WORD_MASK) | stride << 32
        result = self._known.get(head, tail)
        if not result:
            result = self._begin_global(opcode, 0, _count(a) + _count(b))
            _put_optional(self._globals, a)
            _put_optional(self._globals, b)
            self._known.add(head, tail, result)
            if stride:
                self.decorate(result, spv.DecorationArrayStride, stride)
        return result

    # Constants: equal arguments give the same id, except for specialization constants

    def constant(self, result_type: i64, bits: i64) -> i64:
        """A scalar of up to 32 bits. Narrower ones are sign-extended if the type is signed, and only then."""
        return self._short_constant(spv.OpConstant, result_type, bits & _WORD_MASK, _ABSENT)

    def constant64(self, result_type: i64, bits: int) -> i64:
        """`bits` is a signed or an unsigned pattern."""
        return self._short_constant(spv.OpConstant, result_type, bits & _WORD_MASK, bits >> 32 & _WORD_MASK)

    def constant_bool(self, value: bool) -> i64:
        opcode: i64 = spv.OpConstantTrue if value else spv.OpConstantFalse
        return self._short_constant(opcode, self.type_bool(), _ABSENT, _ABSENT)

    def constant_null(self, result_type: i64) -> i64:
        return self._short_constant(spv.OpConstantNull, result_type, _ABSENT, _ABSENT)

    def undef(self, result_type: i64) -> i64:
        return self._short_constant(spv.OpUndef, result_type, _ABSENT, _ABSENT)

    def constant_composite(self, result_type: i64, constituents: vec[i64]) -> i64:
        return self.declare_once(spv.OpConstantComposite, result_type, constituents)

    def spec_constant(self, result_type: i64, default: i64, spec_id: i64) -> i64:
        """A specialization constant of a boolean type, or of a scalar type of up to 32 bits."""
        if result_type == self._known.get(spv.OpTypeBool | _ABSENT << 16, _WORD_MASK):
            opcode: i64 = spv.OpSpecConstantTrue if default else spv.OpSpecConstantFalse
            result = self._begin_global(opcode, result_type, 0)
        else:
            result = self._begin_global(spv.OpSpecConstant, result_type, 1)
            _put(self._globals, default)
        self.decorate(result, spv.DecorationSpecId, spec_id)
        return result

    def spec_constant_composite(self, result_type: i64, constituents: vec[i64]) -> i64:
        return self.declare(spv.OpSpecConstantComposite, result_type, constituents)

    def spec_constant_op(self, result_type: i64, opcode: i64, operands: vec[i64]) -> i64:
        result = self._begin_global(spv.OpSpecConstantOp, result_type, 1 + len(operands))
        _put(self._globals, opcode)
        _put_all(self._globals, operands)
        return result

    def _short_constant(self, opcode: i64, result_type: i64, low: i64, high: i64) -> i64:
        head = opcode | result_type << 16 | (high >> 24) << 48
        tail = (low & _WORD_MASK) | (high & 0xFFFFFF) << 32
        result = self._known.get(head, tail)
        if not result:
            result = self._begin_global(opcode, result_type, _count(low) + _count(high))
            _put_optional(self._globals, low)
            _put_optional(self._globals, high)
            self._known.add(head, tail, result)
        return result

    # Other declarations

    def variable(self, pointer_type: i64, storage_class: i64, initializer: i64 = 0) -> i64:
        """A global variable, or one of class Function, which goes to the top of the current function."""
        if storage_class == spv.StorageClassFunction:
            return self._local_variable(pointer_type, initializer)
        result = self._begin_global(spv.OpVariable, pointer_type, 2 if initializer else 1)
        _put(self._globals, storage_class)
        if initializer:
            _put(self._globals, initializer)
        return result

    def _local_variable(self, pointer_type: i64, initializer: i64) -> i64:
        if not self.current_label:
            raise ValueError("a variable of class Function must be made inside a block")
        result = self.new_id()
        for item in vec[i64]([self._entry_block, pointer_type, result, initializer]):
            self._locals = append(self._locals, item)
        return result

    def declare(self, opcode: i64, result_type: i64, operands: vec[i64]) -> i64:
        """A new type (`result_type` is zero) or global value."""
        result = self._begin_global(opcode, result_type, len(operands))
        _put_all(self._globals, operands)
        return result

    def declare_once(self, opcode: i64, result_type: i64, operands: vec[i64]) -> i64:
        """Like `declare`, but equal calls of this method give the same id."""
        head = opcode | result_type << 16
        prefix: i64 = 0  # a trie: each distinct list of operands gets a number
        for operand in operands:
            longer = self._known.get(_PREFIX | prefix << 16, operand)
            if not longer:
                longer = len(self._known) + 1
                self._known.add(_PREFIX | prefix << 16, operand, longer)
            prefix = longer
        result = self._known.get(head, ~prefix)
        if not result:
            result = self.declare(opcode, result_type, operands)
            self._known.add(head, ~prefix, result)
        return result

    def _begin_global(self, opcode: i64, result_type: i64, operand_count: i64) -> i64:
        result = self.new_id()
        _begin(self._globals, opcode, operand_count + (2 if result_type else 1))
        if result_type:
            _put(self._globals, result_type)
        _put(self._globals, result)
        return result

    # Functions

    def begin_function(self, return_type: i64, function_type: i64, control: i64 = 0, result: i64 = 0) -> i64:
        """`result` is an id from `new_id`, for a function that is called before it is defined."""
        if not result:
            result = self.new_id()
        self.void4(spv.OpFunction, return_type, result, control, function_type)
        return result

    def parameter(self, result_type: i64) -> i64:
        return self.op0(spv.OpFunctionParameter, result_type)

    def label(self, label: i64) -> None:
        """Start the block whose id, from `new_id`, is `label`."""
        self.void1(spv.OpLabel, label)
        if not self.current_label:
            self._entry_block = len(self._code)
        self.current_label = label

    def end_function(self) -> None:
        self.void0(spv.OpFunctionEnd)
        self.current_label = 0

    # Instructions in a function: `op*` have a result, `void*` have none, `glsl*` are of GLSL.std.450

    def op0(self, opcode: i64, result_type: i64) -> i64:
        return self._begin_value(opcode, result_type, 0)

    def op1(self, opcode: i64, result_type: i64, a: i64) -> i64:
        result = self._begin_value(opcode, result_type, 1)
        _put(self._code, a)
        return result

    def op2(self, opcode: i64, result_type: i64, a: i64, b: i64) -> i64:
        result = self._begin_value(opcode, result_type, 2)
        _put(self._code, a)
        _put(self._code, b)
        return result

    def op3(self, opcode: i64, result_type: i64, a: i64, b: i64, c: i64) -> i64:
        result = self._begin_value(opcode, result_type, 3)
        _put(self._code, a)
        _put(self._code, b)
        _put(self._code, c)
        return result

    def op4(self, opcode: i64, result_type: i64, a: i64, b: i64, c: i64, d: i64) -> i64:
        result = self._begin_value(opcode, result_type, 4)
        _put(self._code, a)
        _put(self._code, b)
        _put(self._code, c)
        _put(self._code, d)
        return result

    def op5(self, opcode: i64, result_type: i64, a: i64, b: i64, c: i64, d: i64, e: i64) -> i64:
        result = self._begin_value(opcode, result_type, 5)
        _put(self._code, a)
        _put(self._code, b)
        _put(self._code, c)
        _put(self._code, d)
        _put(self._code, e)
        return result

    def op(self, opcode: i64, result_type: i64, operands: vec[i64]) -> i64:
        result = self._begin_value(opcode, result_type, len(operands))
        _put_all(self._code, operands)
        return result

    def void0(self, opcode: i64) -> None:
        _begin(self._code, opcode, 0)

    def void1(self, opcode: i64, a: i64) -> None:
        _begin(self._code, opcode, 1)
        _put(self._code, a)

    def void2(self, opcode: i64, a: i64, b: i64) -> None:
        _begin(self._code, opcode, 2)
        _put(self._code, a)
        _put(self._code, b)

    def void3(self, opcode: i64, a: i64, b: i64, c: i64) -> None:
        _begin(self._code, opcode, 3)
        _put(self._code, a)
        _put(self._code, b)
        _put(self._code, c)

    def void4(self, opcode: i64, a: i64, b: i64, c: i64, d: i64) -> None:
        _begin(self._code, opcode, 4)
        _put(self._code, a)
        _put(self._code, b)
        _put(self._code, c)
        _put(self._code, d)

    def void(self, opcode: i64, operands: vec[i64]) -> None:
        _begin(self._code, opcode, len(operands))
        _put_all(self._code, operands)

    def glsl1(self, number: i64, result_type: i64, a: i64) -> i64:
        return self.op3(spv.OpExtInst, result_type, self.glsl_set(), number, a)

    def glsl2(self, number: i64, result_type: i64, a: i64, b: i64) -> i64:
        return self.op4(spv.OpExtInst, result_type, self.glsl_set(), number, a, b)

    def glsl3(self, number: i64, result_type: i64, a: i64, b: i64, c: i64) -> i64:
        return self.op5(spv.OpExtInst, result_type, self.glsl_set(), number, a, b, c)

    def _begin_value(self, opcode: i64, result_type: i64, operand_count: i64) -> i64:
        result = self.new_id()
        _begin(self._code, opcode, 2 + operand_count)
        _put(self._code, result_type)
        _put(self._code, result)
        return result

    # Deferred phis

    def deferred_phi(self, result_type: i64, labels: vec[i64]) -> i64:
        """A phi whose values `patch_phi` supplies. A label of zero is left to `patch_phi_label`."""
        start: i64 = len(self._code)
        result = self._begin_value(spv.OpPhi, result_type, 2 * len(labels))
        for label in labels:
            _put(self._code, 0)
            _put(self._code, label)
            self._unpatched += 1 if label else 2
        if result >= len(self._phi_starts):
            self._phi_starts = extend(self._phi_starts, vec[i64]([-1] * (result + 1)))
        self._phi_starts[result] = start
        return result

    def patch_phi(self, phi: i64, index: i64, value: i64) -> None:
        self._patch(self._phi_operand(phi, index), value)

    def patch_phi_label(self, phi: i64, index: i64, label: i64) -> None:
        self._patch(self._phi_operand(phi, index) + 4, label)

    def _phi_operand(self, phi: i64, index: i64) -> i64:
        start = self._phi_starts[phi] if 0 <= phi < len(self._phi_starts) else i64(-1)
        if start < 0:
            raise ValueError(f"%{phi} is not a deferred phi")
        word = 3 + 2 * index
        if index < 0 or word >= _word_at(self._code, start) >> 16:
            raise ValueError(f"phi %{phi} has no operand {index}")
        return start + 4 * word

    def _patch(self, offset: i64, word: i64) -> None:
        if word <= 0:
            raise ValueError(f"{word} is not an id")
        code = self._code
        if not _word_at(code, offset):
            self._unpatched -= 1
        code[offset] = u8(word & 0xFF)
        code[offset + 1] = u8(word >> 8 & 0xFF)
        code[offset + 2] = u8(word >> 16 & 0xFF)
        code[offset + 3] = u8(word >> 24 & 0xFF)

    def _describe_unpatched(self) -> str:
        for phi in range(len(self._phi_starts)):
            start = self._phi_starts[phi]
            if start >= 0:
                for word in range((_word_at(self._code, start) >> 16) - 3):
                    if not _word_at(self._code, start + 4 * (3 + word)):
                        return f"{'label' if word & 1 else 'value'} {word >> 1} of phi %{phi}"
        raise AssertionError("the count of unpatched operands is wrong")

    # Output

    def assemble(self) -> bytes:
        """The module as little-endian words. Building may go on afterwards."""
        if self._unpatched:
            raise ValueError(f"{self._describe_unpatched()} was never patched")
        out = BytesWriter()
        _put(out, spv.MagicNumber)
        _put(out, self.version)
        _put(out, 0)  # generator: unregistered
        _put(out, self._bound)
        _put(out, 0)  # schema
        parts = [out.getvalue()]
        for section in self._sections:
            if len(section):
                parts.append(section.getvalue())
        if len(self._locals):
            parts[-1] = _with_locals(parts[-1], self._locals)
        return b"".join(parts)


def append_string(words: vec[i64], text: str) -> vec[i64]:
    """Append a literal string: UTF-8, ended and padded by zeros."""
    data = text.encode()
    word: i64 = 0
    shift: i64 = 0
    for index in range(len(data)):
        byte: i64 = data[index]
        if not byte:
            raise ValueError(f"a SPIR-V string cannot hold a zero character: {text!r}")
        word |= byte << shift
        shift += 8
        if shift == 32:
            words = append(words, word)
            word = shift = 0
    return append(words, word)


def _with_locals(code: bytes, variables: vec[i64]) -> bytes:
    out = BytesWriter()
    copied: i64 = 0
    for at in range(0, len(variables), 4):
        out.write(code[copied : variables[at]])
        copied = variables[at]
        initializer = variables[at + 3]
        _begin(out, spv.OpVariable, 4 if initializer else 3)
        _put(out, variables[at + 1])
        _put(out, variables[at + 2])
        _put(out, spv.StorageClassFunction)
        if initializer:
            _put(out, initializer)
    out.write(code[copied:])
    return out.getvalue()


def _begin(out: BytesWriter, opcode: i64, operand_count: i64) -> None:
    if operand_count > _MAX_OPERANDS:
        raise ValueError("a SPIR-V instruction has at most 65535 words")
    _put(out, (operand_count + 1) << 16 | opcode)


def _put(out: BytesWriter, word: i64) -> None:
    write_u32_le(out, u32(word & _WORD_MASK))


def _put_all(out: BytesWriter, words: vec[i64]) -> None:
    for word in words:
        _put(out, word)


def _put_optional(out: BytesWriter, literal: i64) -> None:
    if literal != _ABSENT:
        _put(out, literal)


def _count(literal: i64) -> i64:
    return 0 if literal == _ABSENT else 1


def _word_at(code: BytesWriter, offset: i64) -> i64:
    low = i64(code[offset]) | i64(code[offset + 1]) << 8
    return low | i64(code[offset + 2]) << 16 | i64(code[offset + 3]) << 24
