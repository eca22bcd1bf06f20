"""Guest addresses in the three targets."""

import re

import pytest
from guest import compute, compute_job
from spirv.tools import disassemble, validate

import shaderlift

# The prologue ends at 0x38.
BODY = """
    again: IADD R0, R0, 0x7
    POPC R1, R0
    ISETP.LT.AND P0, PT, R0, R2, PT
    @P0 BRA again
    LOP.XOR R3, R1, 0x55
"""
(SHADER,) = compute_job(BODY, [[0]]).shaders


@pytest.mark.parametrize(
    ("target", "lines"),
    [
        ("glsl", [r"\+= 7u; // @0x48", r"while \(.* < .*\); //.* @0x58", r"85u\); //.* @0x70 @0x78"]),
        ("glasm", [r"ADD.*7; # @0x48", r"BTC.*; # @0x50", r"IF ..\.x; # @0x58"]),
    ],
)
def test_comments_name_the_instructions_and_change_nothing_else(target, lines):
    code = shaderlift.compile(SHADER, target, debug_info=True).code
    for line in lines:
        assert re.search(line, code), code
    assert re.sub(r" (//|#)( @0x\w+)+", "", code) == shaderlift.compile(SHADER, target).code


def test_lines_of_spirv_are_addresses():
    code = shaderlift.compile(SHADER, debug_info=True).code
    validate(code)
    assert re.search(rf"OpLine %\d+ {0x50} 0\n%\d+ = OpBitCount", "\n".join(disassemble(code)))


def test_code_with_debug_information_runs(any_device, monkeypatch):
    compile = shaderlift.compile
    monkeypatch.setattr(shaderlift, "compile", lambda *a, **k: compile(*a, **k | {"debug_info": True}))
    assert compute(any_device, BODY, [[0, 0, 20]]) == [[21, 3, 20, 3 ^ 0x55]]
