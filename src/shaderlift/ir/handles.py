"""Values and blocks are indices into the columns of a `Function`. This module is never compiled."""

from typing import TYPE_CHECKING, Final, NewType

from mypy_extensions import i64

if TYPE_CHECKING:
    Value = NewType("Value", i64)
    Block = NewType("Block", i64)
else:
    # `vec[...]` takes only real types at run time.
    Value = Block = i64

# Index 0 is never used, so a handle is true when it names something.
NONE: Final[Value] = 0  # type: ignore[assignment]
NO_BLOCK: Final[Block] = 0  # type: ignore[assignment]
