import struct
import textwrap

import pytest
from containers.files import CODE, dksh, program
from containers.switch_files import nvn

from shaderlift import ShaderError, load

DATA = program("fragment")
ROWS = [(at, DATA[at : at + 16]) for at in range(0, len(DATA), 16)]


def numbers(data, kind="B", spelling="{:#04x}"):
    return ", ".join(spelling.format(number) for (number,) in struct.iter_unpack(f"<{kind}", data))


def squeezed():
    """Rows 2 to 4 are zeros, like row 1."""
    lines = [f"{at:08x}  {row[:8].hex(' ')}  {row[8:].hex(' ')}  |..ab cd.|" for at, row in ROWS]
    return "\n".join([*lines[:2], "*", *lines[5:], f"{len(DATA):08x}"])


TEXTS = {
    "plain": DATA.hex(),
    "spaced": DATA.hex(" ").upper(),
    "grouped": DATA.hex("\n", -4),
    "commas": DATA.hex(","),
    "xxd": "\n".join(f"{at:08x}: {row.hex(' ', 2)}  ..ab #{{/*" for at, row in ROWS),
    "hexdump": squeezed(),
    "prompt": "$ xxd -c64 fs\n" + "\n".join(f"{at:08x}: {DATA[at : at + 64].hex(' ')}" for at in (0, 64)),
    "HxD": "Offset(h) 00 01 02\n\n" + "\n".join(f"{at:08X}  {row.hex(' ')}  ab.." for at, row in ROWS),
    "010 Editor": "\n".join(f"{at:04X}h: {row.hex(' ')}  ab.." for at, row in ROWS),
    "gdb": "\n".join(
        f"{at + 0x7100:#x} <fs+{at}>:\t{numbers(row, 'I', '{:#010x}').replace(', ', chr(9))}"
        for at, row in ROWS
    ),
    "dashes": DATA.hex("-"),
    "quoted": f'"{DATA.hex()}"',
    "wrapped": "\n".join(textwrap.wrap(DATA.hex(), 75)),
    "decimal": " ".join(map(str, DATA)),
    "Rust": f"const FS: [u32; 28] = [{numbers(DATA, 'I', '0x{:09_x}')}];",
    "Python": f"fs = bytes([{numbers(DATA, 'B', '{}')}])",
    "Java": f"byte[] fs = {{{numbers(DATA, 'B', '(byte) {:#x}')}}};",
    "long": f"unsigned long fs[] = {{{numbers(DATA, 'Q', '{:#x}')}}};",
    "macro": f"#define FS {{ \\\n{numbers(DATA)} \\\n}}",
    "program": f"""
        struct Device {{ char name[8]; }} device = {{0}};
        void draw(char* text) {{
            static const u32 fs[] = {{{numbers(DATA, "I")}}};
            int order[3] = {{0, 1, LAST}};
            float weights[] = {{{numbers(DATA, "B", "{}")}}};
            if (text[0]) {{ puts("/* {{"); }}
        }}""",
    "xxd -i": f"unsigned char fs[] = {{\n{numbers(DATA)}\n}};\nunsigned int fs_len = {len(DATA)};",
    "words": f"#pragma once\n/* {{1}} é */ uint32_t fs[28] = {{{numbers(DATA, 'I', '{:#x}u')},}}; // end",
    "std::array": f"std::array<u64, 14> fs{{{{{numbers(DATA, 'Q', '0X{:X}ULL')}}}}};",
    "signed": f"static const char fs[] = {{{numbers(DATA, 'b', '{}')}}};",
    "list": f"[{numbers(DATA, 'I', '{:#010x}')}]",
    "escapes": 'fs = b"' + "".join(f"\\x{byte:02x}" for byte in DATA) + '"',
}


@pytest.mark.parametrize("style", TEXTS)
def test_text_gives_the_bytes(style):
    fenced = f"```c\n{TEXTS[style]}\n```\n"
    for text, newline, encoding in (
        (TEXTS[style], "\r", "utf-8"),
        (fenced.replace(" ", "\N{NO-BREAK SPACE}"), "\n", "utf-8-sig"),
        (fenced, "\r\n", "utf-16"),
    ):
        (shader,) = load(text.replace("\n", newline).encode(encoding))
        assert (shader.code, shader.name) == (DATA, "main")


def test_each_array_is_a_file_and_halves_find_each_other():
    bytecode, control = nvn("vertex", constants=b"constant")
    arrays = {"blur": dksh(("compute", b"", [4, 1, 1])), "sky_control": control, "sky_code": bytecode}
    blur, sky = load(
        "".join(f"u8 {name}[] = {{{numbers(data)}}};\n" for name, data in arrays.items()).encode()
    )
    assert (blur.name, blur.group_size) == ("blur", (4, 1, 1))
    assert (sky.name, sky.constants, sky.assumptions) == ("sky_code", {1: b"constant"}, ())


def test_arrays_are_named_and_a_short_program_is_no_table():
    escapes = "".join(f"\\x{byte:02x}" for byte in DATA)
    source = f"""
        char sky[] __attribute__((aligned(256))) = "{escapes[:40]}" "{escapes[40:]}";
        char sea[] = "{escapes}";
        static EMPTY: &[u32] = &[0xbf800000, 0xbf810000];"""
    shaders = load(source.encode())
    assert [(each.name, len(each.code)) for each in shaders] == [("sky", 112), ("sea", 112), ("EMPTY", 8)]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (CODE.hex(" ") + " 1", "'1', which is not whole bytes"),
        ("u8 a[] = {0x00, OFFSET};", "'OFFSET', which is not a number"),
        ("u8 a[] = {0x00, 0x100};", "does not fit"),
        ("u8 a[] = {1, 010};", "'010'"),
        (TEXTS["xxd"].replace("00000020", "00000030"), "line 3"),
        ("00000000: 0000\n*\nffffffff00: 0000", "past the limit"),
        (CODE.hex().encode().hex(), "not a known kind"),
        ('// mine\n{"version": 1}', "a comment or a code fence"),
        ("00000000: 001 2", "line 1"),
        (" ".join(f"{byte:x}" for byte in DATA), "not whole bytes"),
        pytest.param("{0}" * 30_000, "past the limit", id="many arrays"),
        ("// shaderlift-asm 1 gcn\ns_endpgm", "`shaderlift asm`"),
        ("Dear reader,", "not a known kind"),
    ],
)
def test_refusals(text, complaint):
    with pytest.raises(ShaderError, match=complaint):
        load(text.encode())
