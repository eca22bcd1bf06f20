"""Gives each line of an instruction's text its guest address."""

from shaderlift.backends.debug_info import commented
from shaderlift.backends.glasm.emitter import Emitter


def commented_code(e: Emitter) -> bytes:
    code = e.out.getvalue().decode("ascii")
    addresses = {
        offset: [e.fn.address(value)]
        for start, end, value in e.marks
        for offset in range(start, end)
        if code[offset] == "\n"
    }
    return commented(code, addresses, "#").encode("ascii")
