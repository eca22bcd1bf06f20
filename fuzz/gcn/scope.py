"""What GCN code may do at one place.

A *tidy* program keeps a compiler's discipline: the scalars and masks that are written while some lanes are
switched off are not read once they are back. Any other program writes and reads them freely.
"""

from dataclasses import dataclass, replace
from typing import Self

from fuzz import writer
from fuzz.gcn import frame
from fuzz.gcn.frame import LEVELS


@dataclass(frozen=True)
class Scope(writer.Scope):
    tidy: bool = True
    levels: tuple[frame.Level, ...] = (LEVELS[0],)
    """Those whose registers may be read. The last one's may be written."""
    saved: tuple[str, ...] = ("s[14:15]",)
    """The masks that will switch lanes on again, the outermost first."""
    exits: tuple[tuple[int, str], ...] = ()
    """Where lanes can leave for: how many of `saved` keep them, and the label to skip to if none is left."""
    ahead: tuple[str, ...] = ()
    """The labels further on that the whole wave may jump to."""

    @property
    def level(self) -> frame.Level:
        return LEVELS[self.depth]

    def masked(self, *saved: str) -> tuple[str, Self]:
        """The scope of code that some lanes sit out, and the code that starts its own registers."""
        inner = self.inner(saved=(*self.saved, *saved), ahead=())
        if not self.tidy:
            return "", inner
        own = inner.level
        start = [f"s_mov_b64 {frame.pair(first)}, {self.scalar(2)}" for first in own.scalars[::2]]
        start += [f"s_mov_b64 {mask}, {self.pick(self.mask(), self.mask(), '0', '-1')}" for mask in own.masks]
        return "; ".join(start), replace(inner, levels=(*self.levels, own))

    def vector(self, words: int = 1) -> str:
        first = self.pick(*frame.INTEGERS[: len(frame.INTEGERS) + 1 - words])
        return f"v{first}" if words == 1 else f"v[{first}:{first + words - 1}]"

    def scalar(self, words: int = 1, *, written: bool = False) -> str:
        level = self.levels[-1] if written or self.chance() else self.pick(*self.levels)
        first = self.pick(*level.scalars[::words])
        return f"s{first}" if words == 1 else frame.pair(first)

    def mask(self, *, written: bool = False) -> str:
        level = self.levels[-1] if written or self.chance() else self.pick(*self.levels)
        return self.pick(*level.masks, *(() if self.tidy else ("vcc",)))

    def lane_test(self) -> str:
        """Code that sets VCC, for active lanes only."""
        bit = 1 << self.below(6)
        return self.pick(
            f"v_cmp_{self.pick('lt', 'ge', 'ne')}_i32 vcc, {self.vector()}, {self.vector()}",
            f"v_and_b32 v28, {bit}, {self.vector()}; v_cmp_ne_u32 vcc, 0, v28",
            f"v_and_b32 v28, {bit}, v63; v_cmp_eq_u32 vcc, 0, v28",
            f"s_and_b64 vcc, exec, {self.mask()}",
            f"s_andn2_b64 vcc, exec, {self.mask()}",
        )

    def scalar_test(self) -> str:
        """Code that sets SCC."""
        return self.pick(
            f"s_cmp_{self.pick('lt', 'ge', 'lg')}_i32 {self.scalar()}, {self.scalar()}",
            f"s_bitcmp1_b32 {self.scalar()}, {self.below(4)}",
        )
