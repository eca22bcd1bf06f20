"""Arrays of vertices in guest memory, and the words of them that an address may name.

A host can index vertices, but not their words. An access that may be to several words is made to each,
and its address chooses at run time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Final, NamedTuple

from shaderlift.ir import opcodes as op
from shaderlift.ir import variables as v
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program
from shaderlift.ir.types import F32, U32
from shaderlift.passes.stages.spans import Span

MAX_WORDS: Final = 4 * v.LOCATIONS
_IN_BOUNDS: Final = "computed addresses in rings and LDS stay within the invocation's own share"
_RECIPROCAL_BITS: Final = 23  # exact for 32 vertices of up to 512 bytes


class Region(NamedTuple):
    """Word k of vertex n is component k % 4 of `variable` + k // 4. Strides are in bytes."""

    variable: int
    base: int
    words: int
    vertices: int = 1
    vertex_stride: int = 0
    word_stride: int = 4

    def address(self, vertex: int, word: int) -> int:
        return self.base + vertex * self.vertex_stride + word * self.word_stride

    def hits(self, span: Span) -> Iterator[tuple[int, int]]:
        """The vertices and words whose addresses are in a span."""
        for address in span.within(self.base, self.address(self.vertices - 1, self.words - 1) + 1):
            offset = address - self.base
            if self.vertex_stride >= self.word_stride:
                vertex, word = offset // self.vertex_stride, offset % self.vertex_stride // self.word_stride
            else:
                vertex, word = (
                    offset % self.word_stride // (self.vertex_stride or 4),
                    offset // self.word_stride,
                )
            if vertex < self.vertices and word < self.words and self.address(vertex, word) == address:
                yield vertex, word

    def columns(self, spans: Iterable[Span]) -> list[Column]:
        vertices: dict[int, set[int]] = {}
        for span in set(spans):
            for vertex, word in self.hits(span):
                vertices.setdefault(word, set()).add(vertex)
        return [Column(self, word, frozenset(vertices[word])) for word in sorted(vertices)]


class Column(NamedTuple):
    """One word, of any of some vertices."""

    region: Region
    word: int
    vertices: frozenset[int]

    def slot(self) -> int:
        return v.slot(self.region.variable + self.word // 4, self.word % 4)

    def vertex(self, ir: Builder, address: Value) -> Value:
        """Garbage if the address is not in this column."""
        if len(self.vertices) == 1:
            return ir.u32(min(self.vertices))
        stride = self.region.vertex_stride
        offset = ir.isub(address, ir.u32(self.region.address(0, self.word)))
        if stride.bit_count() == 1:
            return ir.shr(offset, ir.u32(stride.bit_length() - 1))
        reciprocal = -(-(1 << _RECIPROCAL_BITS) // stride)
        return ir.shr(ir.imul(offset, ir.u32(reciprocal)), ir.u32(_RECIPROCAL_BITS))

    def holds(self, ir: Builder, address: Value) -> Value:
        region, vertex = self.region, self.vertex(ir, address)
        own = ir.iadd(ir.imul(vertex, ir.u32(region.vertex_stride)), ir.u32(region.address(0, self.word)))
        return ir.and_(ir.ieq(address, own), ir.ult(vertex, ir.u32(region.vertices)))

    def read(self, ir: Builder, address: Value, opcode: int = op.INPUT) -> Value:
        vertex = self.vertex(ir, address) if self.region.variable == v.GENERIC else NONE
        return ir.bitcast(U32, ir.build(opcode, F32, self.slot(), vertex))


def choose(
    ir: Builder, address: Value, columns: Sequence[Column], read: Callable[[Column, Builder, Value], Value]
) -> Value:
    """What is read from the column that holds the address."""
    value = read(columns[-1], ir, address) if columns else ir.fn.undefined(U32)
    for column in columns[:-1]:
        value = ir.select(column.holds(ir, address), read(column, ir, address), value)
    return value


def targets(ir: Builder, address: Value, columns: Sequence[Column]) -> list[tuple[Column, Value]]:
    """Each column of a store, with the condition under which it is meant; NONE for always."""
    return [(column, column.holds(ir, address) if len(columns) > 1 else NONE) for column in columns]


def check_reach(program: Program, access: Value, spans: Iterable[Span], regions: Sequence[Region]) -> None:
    """Refuses an access that is sure to miss the regions, and notes it if one may."""
    hits = {span: sum(1 for region in regions for _ in region.hits(span)) for span in set(spans)}
    if hits and not any(hits.values()):
        raise program.error(access, "this address lies outside the invocation's vertices")
    if any(count < span.size() for span, count in hits.items()):
        program.assume(_IN_BOUNDS)
