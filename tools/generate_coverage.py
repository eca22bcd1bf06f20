"""Writes docs/coverage.md from the encoding tables and the lifters."""

from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "coverage.md"

INTRODUCTION = """\
# Instruction coverage

`tools/generate_coverage.py` writes this page from the encoding tables and the lifters.
"""

MAXWELL = """\
## Maxwell

Every mnemonic that `nvdisasm -b SM53` knows decodes, disassembles and assembles. A lifted instruction may
still be refused for a modifier whose meaning is not known; [maxwell.md](maxwell.md) lists those.
"""

GCN = """\
## GCN

Every row below decodes, disassembles and assembles, and `llvm-mc -mcpu=bonaire` reads its text. One that
also has a VOP3 form stands once. [gcn.md](gcn.md) lists the operands and uses that are refused.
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


def gcn_rows() -> list[str]:
    from shaderlift.gcn.isa.rows import ROWS
    from shaderlift.gcn.lift import system
    from shaderlift.gcn.lift.table import LIFTERS, REFUSED

    groups: dict[tuple[str, str], list[str]] = {}
    for row in sorted(ROWS, key=lambda row: (row.format, row.opcode)):
        name = row.mnemonic
        if name not in LIFTERS:
            status = f"no: {REFUSED[name]}"
        else:
            status = "yes: changes no result" if LIFTERS[name] is system.no_result else "yes"
        groups.setdefault((row.format, status), []).append(f"`{name}`")
    return [f"| {format} | {status} | {' '.join(names)} |" for (format, status), names in groups.items()]


def page() -> str:
    maxwell = [MAXWELL, "| mnemonic | lifted |", "| --- | --- |", *maxwell_rows(), ""]
    gcn = [GCN, "| format | lifted | mnemonics |", "| --- | --- | --- |", *gcn_rows(), ""]
    return "\n".join([INTRODUCTION, *maxwell, *gcn])


if __name__ == "__main__":
    PAGE.write_text(page())
