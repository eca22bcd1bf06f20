"""What Maxwell code may do at one place."""

from dataclasses import dataclass

from fuzz import writer
from fuzz.maxwell import frame


@dataclass(frozen=True)
class Scope(writer.Scope):
    pops: tuple[str, ...] = ("EXIT",)
    """The instructions that leave by the reconvergence stack."""
    ahead: tuple[str, ...] = ()
    """The labels further on that have this place's stack."""
    anywhere: tuple[str, ...] = ()
    """The same, but they may lie behind."""
    in_step: bool = True
    """The hardware defines which lanes run this place together."""

    def integer(self, words: int = 1) -> str:
        return f"R{self.pick(*frame.INTEGERS[::words])}"

    def uniform(self) -> str:
        return f"c[0x1][{4 * self.below(frame.UNIFORM_BYTES // 4):#x}]"

    def predicate(self) -> str:
        return f"P{self.pick(*frame.PREDICATES)}"

    def truth(self) -> str:
        return self.maybe("!") + self.predicate()

    def guard(self, probability: float = 0.2) -> str:
        return self.maybe(f"@{self.truth()} ", probability)

    def test(self) -> tuple[str, str]:
        """Code that sets a predicate, if any, and a guard that reads it."""
        p, bit = self.predicate(), 1 << self.below(5)
        code = self.pick(
            "",
            f"LOP.AND.NZ {p}, RZ, {self.integer()}, {bit:#x}",
            f"LOP.AND.NZ {p}, RZ, R63, {bit:#x}",
            f"ISETP.{self.pick('LT', 'GE', 'NE')}.AND {p}, PT, {self.integer()}, {self.integer()}, PT",
            f"ISETP.LT.AND {p}, PT, RZ, {self.uniform()}, PT",
        )
        return code, f"@{self.maybe('!')}{p}"
