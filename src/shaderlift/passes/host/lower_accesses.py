"""Fits the sizes of loads and stores to the host's memory.

Local memory is an array of words, and so are buffers on a host without narrow storage. Shared memory takes
wider accesses in GLASM. In SPIR-V it is an array of one type, which is wider if all accesses are.
"""

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg, types
from shaderlift.ir import opcodes as op
from shaderlift.ir.addresses import constant_term
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.program import Program
from shaderlift.ir.surgery import DoWhile
from shaderlift.ir.types import U32


def lower_accesses(program: Program) -> None:
    fn = program.fn
    ir: Builder | None = None
    blocks = fn.block_count()
    accesses = fn.find(op.MEMORY)
    # The spaces up to this one take accesses of more than a word.
    last_wide: i64 = attr.SHARED if _keeps_shared_wide(program, accesses) else attr.BUFFER
    for access in accesses:
        space, size = fn.imm(access) & attr.SPACE, 1 << attr.size_log2(fn.imm(access))
        _check_declared(program, access, space)
        if size == 4 or fn.opcode(access) == op.ATOMIC or (size > 4 and space <= last_wide):
            continue
        if space < attr.SHARED and program.profile.narrow_storage and program.target == "spirv":
            continue
        ir = ir or Builder(fn)
        ir.at(access)
        fn.settle(access, _in_words(ir, access, size) if size > 4 else _in_a_word(ir, access, size))
    if fn.block_count() != blocks:
        cfg.normalise(fn)


def _keeps_shared_wide(program: Program, accesses: vec[Value]) -> bool:
    if program.target != "spirv" or not program.shared_bytes:
        return program.target == "glasm"
    fn = program.fn
    sizes: i64 = 0
    for access in accesses:
        if fn.imm(access) & attr.SPACE == attr.SHARED:
            sizes |= i64(4) if fn.opcode(access) == op.ATOMIC else 1 << attr.size_log2(fn.imm(access))
    return sizes in (8, 16) and program.shared_bytes % sizes == 0


def _check_declared(program: Program, access: Value, space: i64) -> None:
    if space == attr.LOCAL and not program.local_bytes:
        raise program.error(access, "this uses local memory, but `local_bytes` is 0")
    if space == attr.SHARED and (program.shared_bytes == 0 or program.stage != "compute"):
        raise program.error(access, "this uses shared memory, but the shader has none")


def _word_access(imm: i64) -> i64:
    return imm & ~(7 << attr.SIZE_SHIFT) | attr.size_field(4)


def aligned(ir: Builder, address: Value, size: i64) -> Value:
    """Rounds down under a constant offset, so that neighbouring accesses share their base."""
    if not possible_bits(ir.fn, address) & (size - 1):
        return address
    base, offset = constant_term(ir.fn, address)
    return ir.mask(address, -size) if offset & (size - 1) else ir.iadd(ir.mask(base, -size), ir.u32(offset))


def _in_words(ir: Builder, access: Value, size: i64) -> Value:
    fn = ir.fn
    imm, start = _word_access(fn.imm(access)), aligned(ir, fn.arg(access, 0), size)
    addresses = [ir.iadd(start, ir.u32(offset)) for offset in range(0, size, 4)]
    if fn.opcode(access) == op.LOAD:
        return ir.vector_of(vec[Value]([ir.build(op.LOAD, U32, imm, address) for address in addresses]))
    data = fn.arg(access, 2)
    for word in range(types.length_of(fn.type(data))):
        ir.effect(op.STORE, imm, addresses[word], NONE, ir.extract(data, word))
    return NONE


def _in_a_word(ir: Builder, access: Value, size: i64) -> Value:
    fn = ir.fn
    imm, address, high = _word_access(fn.imm(access)), fn.arg(access, 0), fn.arg(access, 1)
    offset, count = ir.shl(ir.mask(address, 4 - size), ir.u32(3)), ir.u32(8 * size)
    word = ir.build(op.LOAD, U32, imm, address, high)
    if fn.opcode(access) == op.LOAD:
        return ir.apply(op.UBFE, word, offset, count)
    data = fn.arg(access, 2)
    if imm & attr.SPACE == attr.LOCAL:
        ir.effect(op.STORE, imm, address, high, ir.apply(op.BFI, word, data, offset, count))
        return NONE
    # Other invocations may be storing to the rest of the word.
    retry = DoWhile(ir)
    expected = retry.carried(word)
    merged = ir.apply(op.BFI, expected, data, offset, count)
    found = ir.build(op.ATOMIC, U32, imm | attr.COMPARE_EXCHANGE, address, high, merged, expected)
    retry.carry(expected, found)
    retry.end(ir.ine(found, expected))
    return NONE
