"""The one class that owns a shader's instructions and blocks, as columns of integers."""

from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64, mypyc_attr

from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir.handles import NO_BLOCK, NONE, Block, Value
from shaderlift.ir.int_map import IntMap
from shaderlift.ir.syntax import Syntax
from shaderlift.ir.wrapping import WORD
from shaderlift.model import ShaderError

# A value's head is one word: its opcode, its type, and the count and the place of its operands.
_OPCODE: Final = 0xFF
_TYPE_SHIFT: Final = 8
_COUNT_SHIFT: Final = 12
_MAX_COUNT: Final = (1 << 23) - 1
_ARGS_SHIFT: Final = 35
_MAX_ARGS: Final = 1 << 28


def zeros(count: i64) -> vec[i64]:
    return vec[i64]([0] * count)


@final
@mypyc_attr(acyclic=True)
class BasicBlock:
    """What a Function knows of one block, apart from its instructions' own columns."""

    def __init__(self) -> None:
        self.first_phi = NONE
        self.first = NONE
        self.last = NONE
        # With no successor the block returns; with two it takes the first if the condition holds.
        self.condition = NONE
        self.taken = NO_BLOCK
        self.not_taken = NO_BLOCK
        self.predecessors = vec[Block]()
        self.reconverges = False  # the guest's lanes wait for each other here
        self.finite = False  # it heads a loop that a pass made, which no loop limit may cut short

        # Set by `cfg.normalise`.
        self.position: i64 = -1
        self.dominator = NO_BLOCK
        self.tree_start: i64 = -1  # the interval of a preorder walk of the dominator tree
        self.tree_end: i64 = -1

    def copy(self) -> "BasicBlock":
        other = BasicBlock()
        other.first_phi, other.first, other.last = self.first_phi, self.first, self.last
        other.condition, other.taken, other.not_taken = self.condition, self.taken, self.not_taken
        other.predecessors, other.reconverges = self.predecessors[:], self.reconverges
        other.finite = self.finite
        other.position, other.dominator = self.position, self.dominator
        other.tree_start, other.tree_end = self.tree_start, self.tree_end
        return other

    def equals(self, other: "BasicBlock") -> bool:
        return (
            (self.first_phi, self.first, self.condition) == (other.first_phi, other.first, other.condition)
            and (self.taken, self.not_taken) == (other.taken, other.not_taken)
            and (self.reconverges, self.finite) == (other.reconverges, other.finite)
            and self.predecessors == other.predecessors
        )


@final
class Function:
    """A control-flow graph in SSA form.

    A phi has one operand for each predecessor, in the same order. `order` lists the reachable blocks so
    that only a loop's back edges point backwards, and predecessors are sorted by their place in it.
    There are no use lists: `replace` leaves an alias behind, and `arg` looks through it.
    """

    def __init__(self, capacity: i64 = 64) -> None:
        self.size: i64 = 1  # one more than the highest Value
        self._head = zeros(capacity)
        self._imm = zeros(capacity)
        self._address = zeros(capacity)
        self._block = zeros(capacity)
        self._next = zeros(capacity)
        self._previous = zeros(capacity)
        self._args = zeros(2 * capacity)
        self._args_size: i64 = 0
        self._constants = IntMap(min(capacity >> 3, 256))
        self._long_constants: dict[tuple[int, int], Value] = {}

        self.blocks = [BasicBlock(), BasicBlock()]
        self.entry = Block(1)
        self.blocks[1].position = 0
        self.order = vec[Block]([Block(1)])
        self.syntax: Syntax | None = None  # once it is structured
        self.families: i64 = 0  # flags of every opcode that was ever used
        self.types: i64 = 0  # a bit for every type that was ever used
        self.replacements: i64 = 0  # of values, since the last `simplify`
        self.all_live = False  # nothing has been made, replaced or removed since dead code last went
        # Passes in a row often look for the same instructions. 0 once any list has changed.
        self._sought: i64 = 0
        self._found = vec[Value]()

    def copy(self) -> "Function":
        """For `restore`, by a pass that learns only afterwards whether its changes were right."""
        other = Function(1)
        other.restore(self)
        return other

    def restore(self, other: "Function") -> None:
        self.size, self._args_size = other.size, other._args_size
        self._head, self._imm, self._args = other._head[:], other._imm[:], other._args[:]
        self._address, self._block = other._address[:], other._block[:]
        self._next, self._previous = other._next[:], other._previous[:]
        self._constants, self._long_constants = other._constants.copy(), dict(other._long_constants)
        self.blocks = [home.copy() for home in other.blocks]
        self.entry, self.order, self.syntax = other.entry, other.order[:], other.syntax
        self.families, self.types = other.families, other.types
        self.replacements, self.all_live = other.replacements, other.all_live
        self._sought = 0

    def equals(self, other: "Function") -> bool:
        """True only if the two print alike, which takes far longer to see."""
        return (
            self.syntax is other.syntax
            and self.order == other.order
            and self._head == other._head
            and self._imm == other._imm
            and self._next == other._next
            and self._args == other._args
            and all(self.blocks[block].equals(other.blocks[block]) for block in self.order)
        )

    # Values.

    def opcode(self, value: Value) -> i64:
        return self._head[value] & _OPCODE

    def type(self, value: Value) -> i64:
        return self._head[value] >> _TYPE_SHIFT & 15

    def imm(self, value: Value) -> i64:
        return self._imm[value]

    def address(self, value: Value) -> i64:
        """Of the guest instruction that the value came from; -1 if none."""
        return self._address[value]

    def block_of(self, value: Value) -> Block:
        return Block(self._block[value])

    def is_constant(self, value: Value) -> bool:
        return self.opcode(value) == op.CONSTANT

    def is_constant_vector(self, value: Value) -> bool:
        """Also true of a scalar constant."""
        if self.opcode(value) != op.VECTOR:
            return self.is_constant(value)
        return all(self.is_constant(self.arg(value, i)) for i in range(types.length_of(self.type(value))))

    def arg_count(self, value: Value) -> i64:
        return self._head[value] >> _COUNT_SHIFT & _MAX_COUNT

    def arg(self, value: Value, index: i64) -> Value:
        at = (self._head[value] >> _ARGS_SHIFT) + index
        return self.resolve(Value(self._args[at]))

    def args(self, value: Value) -> list[Value]:
        """Hot loops use `arg`, which allocates nothing."""
        return [self.arg(value, index) for index in range(self.arg_count(value))]

    def resolve(self, value: Value) -> Value:
        """What stands in a value's place now."""
        return self._follow_aliases(value) if self.opcode(value) == op.ALIAS else value

    def _follow_aliases(self, alias: Value) -> Value:
        value = alias
        while self.opcode(value) == op.ALIAS:
            value = Value(self._imm[value])
        while alias != value:
            following = Value(self._imm[alias])
            self._imm[alias] = value
            alias = following
        return value

    def refresh_args(self, value: Value) -> bool:
        """Drops the aliases among the operands, and tells whether there were any."""
        stale = False
        start = self._head[value] >> _ARGS_SHIFT
        for at in range(start, start + self.arg_count(value)):
            arg = Value(self._args[at])
            if self.opcode(arg) == op.ALIAS:
                self._args[at] = self._follow_aliases(arg)
                stale = True
        return stale

    def set_imm(self, value: Value, imm: i64) -> None:
        self._imm[value] = imm

    def set_arg(self, value: Value, index: i64, arg: Value) -> None:
        at = (self._head[value] >> _ARGS_SHIFT) + index
        self._args[at] = arg

    def set_args(self, value: Value, args: vec[Value]) -> None:
        self._head[value] = self._head[value] & (1 << _COUNT_SHIFT) - 1 | self._reserve_args(len(args))
        for index in range(len(args)):
            self.set_arg(value, index, args[index])

    def create(self, opcode: i64, type: i64, imm: i64, arg_count: i64, address: i64) -> Value:
        """A new value, in no block, whose operands are NONE."""
        value = Value(self.size)
        if value == len(self._head):
            self._grow()
        self.size += 1
        self.all_live = False
        head = opcode | type << _TYPE_SHIFT | self._reserve_args(arg_count)
        self._head[value] = head
        self._imm[value] = imm
        self._address[value] = address
        self.families |= op.flags_of(opcode)
        self.types |= 1 << type
        return value

    def constant(self, type: i64, bits: i64) -> Value:
        """The one constant with these bits. Those of 64-bit types are signed, and all others unsigned."""
        if type == types.U64 or type == types.F64:
            return self._long_constant(type, bits)
        return self._interned(op.CONSTANT, type, bits & (1 if type == types.BOOL else WORD))

    def undefined(self, type: i64) -> Value:
        return self._interned(op.UNDEFINED, type, 0)

    def _interned(self, opcode: i64, type: i64, bits: i64) -> Value:
        key = bits << 6 | type << 2 | opcode
        value = Value(self._constants.get(key))
        if not value:
            value = self.create(opcode, type, bits, 0, -1)
            self._constants.put(key, value)
        return value

    def _long_constant(self, type: i64, bits: i64) -> Value:
        key = (int(type), int(bits))
        if key not in self._long_constants:
            self._long_constants[key] = self.create(op.CONSTANT, type, bits, 0, -1)
        return self._long_constants[key]

    def _reserve_args(self, count: i64) -> i64:
        """Gives their part of a head."""
        start = self._args_size
        self._args_size = start + count
        if start + count > len(self._args):
            self._grow_args(count)
        return count << _COUNT_SHIFT | start << _ARGS_SHIFT

    def _grow_args(self, count: i64) -> None:
        if count > _MAX_COUNT or 2 * self._args_size >= _MAX_ARGS:
            raise ShaderError("the shader is too large to translate")
        self._args = extend(self._args, zeros(self._args_size))

    def _grow(self) -> None:
        more = zeros(self.size)
        self._head = extend(self._head, more)
        self._imm = extend(self._imm, more)
        self._address = extend(self._address, more)
        self._block = extend(self._block, more)
        self._next = extend(self._next, more)
        self._previous = extend(self._previous, more)

    # Instruction lists. A block has one of phis, and one of everything else.

    def first_phi(self, block: Block) -> Value:
        return self.blocks[block].first_phi

    def first(self, block: Block) -> Value:
        return self.blocks[block].first

    def last(self, block: Block) -> Value:
        return self.blocks[block].last

    def next(self, value: Value) -> Value:
        return Value(self._next[value])

    def previous(self, value: Value) -> Value:
        return Value(self._previous[value])

    def insert(self, value: Value, block: Block, before: Value) -> None:
        """Puts an instruction before another, or (NONE) at the end of the block."""
        home = self.blocks[block]
        after = self.previous(before) if before else home.last
        self._block[value] = block
        self._previous[value] = after
        self._next[value] = before
        self._sought = 0
        if after:
            self._next[after] = value
        else:
            home.first = value
        if before:
            self._previous[before] = value
        else:
            home.last = value

    def add_phi(self, block: Block, type: i64) -> Value:
        """A new phi, with NONE for each of the block's predecessors."""
        phi = self.create(op.PHI, type, 0, len(self.blocks[block].predecessors), -1)
        self.insert_phi(phi, block)
        return phi

    def insert_phi(self, phi: Value, block: Block) -> None:
        home = self.blocks[block]
        following = home.first_phi
        self._block[phi] = block
        self._previous[phi] = NONE
        self._next[phi] = following
        if following:
            self._previous[following] = phi
        home.first_phi = phi

    def remove(self, value: Value) -> None:
        """Takes an instruction out of its block. `next` still leads on from it."""
        block = self._block[value]
        home = self.blocks[block]
        after, before = self.previous(value), self.next(value)
        if after:
            self._next[after] = before
        elif self.opcode(value) == op.PHI:
            home.first_phi = before
        else:
            home.first = before
        if before:
            self._previous[before] = after
        elif self.opcode(value) != op.PHI:
            home.last = after
        self._block[value] = NO_BLOCK
        self.all_live = False
        self._sought = 0

    def replace(self, value: Value, replacement: Value) -> None:
        """Removes an instruction, and sends all its uses to another value."""
        self.remove(value)
        self._head[value] = self._head[value] & ~_OPCODE | op.ALIAS
        self._imm[value] = replacement
        self.replacements += 1

    def alias(self, value: Value) -> Value:
        """An operand that looks replaced, so that `Builder.reconsider` tries the rules on its user."""
        self.replacements += 1
        return self.create(op.ALIAS, self.type(value), value, 0, -1)

    def settle(self, instruction: Value, result: Value) -> None:
        """Ends an instruction that has been built anew: `replace`, or `remove` if it has no result."""
        if self.type(instruction) == types.VOID:
            self.remove(instruction)
        else:
            self.replace(instruction, result)

    def find(self, families: i64) -> vec[Value]:
        """The instructions, in order, whose opcode has any of these flags."""
        if not self.families & families:
            return vec[Value]()
        if families != self._sought:
            found = vec[Value](capacity=16)
            for block in self.order:
                value = self.first(block)
                while value:
                    if op.flags_of(self.opcode(value)) & families:
                        found = append(found, value)
                    value = self.next(value)
            self._sought, self._found = families, found
        return self._found

    def instructions(self) -> vec[Value]:
        """All phis and instructions, in order."""
        found = vec[Value]([NONE] * self.size)
        count: i64 = 0
        for block in self.order:
            value = self.first_phi(block)
            while value:
                found[count] = value
                count, value = count + 1, self.next(value)
            value = self.first(block)
            while value:
                found[count] = value
                count, value = count + 1, self.next(value)
        return found[:count]

    # Blocks.

    def set_order(self, order: vec[Block]) -> None:
        self.order, self._sought = order, 0

    def add_block(self) -> Block:
        self.blocks.append(BasicBlock())
        return Block(len(self.blocks) - 1)

    def block_count(self) -> i64:
        """One more than the highest Block."""
        return len(self.blocks)

    def exits(self) -> list[Block]:
        """The blocks that return."""
        return [block for block in self.order if not self.taken(block)]

    def predecessors(self, block: Block) -> vec[Block]:
        return self.blocks[block].predecessors

    def successors(self, block: Block) -> list[Block]:
        return [side for side in (self.taken(block), self.not_taken(block)) if side]

    def taken(self, block: Block) -> Block:
        return self.blocks[block].taken

    def not_taken(self, block: Block) -> Block:
        return self.blocks[block].not_taken

    def condition(self, block: Block) -> Value:
        return self.resolve(self.blocks[block].condition)

    def position(self, block: Block) -> i64:
        return self.blocks[block].position

    def dominator(self, block: Block) -> Block:
        return self.blocks[block].dominator

    def dominates(self, above: Block, below: Block) -> bool:
        """May be false of blocks that were added since the last `cfg.normalise`, but is never wrong."""
        if above == below:
            return True
        start = self.blocks[below].tree_start
        return self.blocks[above].tree_start <= start and start < self.blocks[above].tree_end

    def predecessor_index(self, block: Block, predecessor: Block) -> i64:
        """Which operand of the block's phis comes from that predecessor."""
        predecessors = self.predecessors(block)
        index: i64 = 0
        while predecessors[index] != predecessor:
            index += 1
        return index

    def set_condition(self, block: Block, condition: Value) -> None:
        self.blocks[block].condition = condition

    def jump(self, block: Block, target: Block) -> None:
        """Ends a block that has no successor yet."""
        self.blocks[block].taken = target
        self.add_predecessor(target, block)

    def branch(self, block: Block, condition: Value, taken: Block, not_taken: Block) -> None:
        """Ends a block that has no successor yet. The two targets differ."""
        self.jump(block, taken)
        self.blocks[block].condition = condition
        self.blocks[block].not_taken = not_taken
        self.add_predecessor(not_taken, block)

    def add_predecessor(self, block: Block, predecessor: Block) -> None:
        home = self.blocks[block]
        home.predecessors = append(home.predecessors, predecessor)

    def retarget(self, block: Block, old: Block, new: Block) -> None:
        """Changes a successor, and leaves the predecessor lists to the caller."""
        home = self.blocks[block]
        if home.taken == old:
            home.taken = new
        if home.not_taken == old:
            home.not_taken = new

    def split(self, block: Block, before: Value) -> Block:
        """Moves all that precedes an instruction (NONE: everything) to a new block with no successor.

        The first part moves, not the second, so that splitting a block many times takes linear time.
        """
        head = self.add_block()
        old, new = self.blocks[block], self.blocks[head]
        new.predecessors, old.predecessors = old.predecessors, vec[Block]()
        new.first_phi, old.first_phi = old.first_phi, NONE
        new.reconverges, old.reconverges = old.reconverges, False
        new.finite, old.finite = old.finite, False
        new.tree_start, new.tree_end = old.tree_start, old.tree_end
        for predecessor in new.predecessors:
            self.retarget(predecessor, block, head)
        phi = new.first_phi
        while phi:
            self._block[phi] = head
            phi = self.next(phi)
        while old.first != before:
            value = old.first
            self.remove(value)
            self.insert(value, head, NONE)
        if self.entry == block:
            self.entry = head
        return head
