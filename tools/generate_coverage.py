"""Writes docs/coverage.md from the encoding tables and the lifters."""

from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "coverage.md"

INTRODUCTION = """\
# Instruction coverage

`tools/generate_coverage.py` writes this page from the encoding tables and the lifters.

## Maxwell

Every mnemonic that `nvdisasm -b SM53` knows decodes, disassembles and assembles. A lifted instruction may
still be refused for a modifier whose meaning is not known; [maxwell.md](maxwell.md) lists those.
"""


def maxwell_rows() -> list[str]:
    from shaderlift.maxwell import roles
    from shaderlift.maxwell.isa.decoder import ENCODINGS
    from shaderlift.maxwell.lift import system
    from shaderlift.maxwell.lift.table import LIFTERS, REFUSED

    rows = {}
    for encoding in ENCODINGS:
        name = encoding.mnemonic
        if roles.role_of(encoding.index) >= roles.PUSH:
            rows[name] = "yes: control flow"
        elif name not in LIFTERS:
            rows[name] = f"no: {REFUSED[name]}"
        else:
            rows[name] = "yes: changes no result" if LIFTERS[name] is system.no_result else "yes"
    return [f"| {name} | {status} |" for name, status in sorted(rows.items())]


def page() -> str:
    return "\n".join([INTRODUCTION, "| mnemonic | lifted |", "| --- | --- |", *maxwell_rows(), ""])


if __name__ == "__main__":
    PAGE.write_text(page())
