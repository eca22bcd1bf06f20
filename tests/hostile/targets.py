"""Each parser as a function of bytes, with sound inputs to start from. tools/fuzz_parsers.py runs them too.

A target may raise ShaderError, and nothing else.
"""

import struct
import tempfile
from contextlib import suppress
from pathlib import Path

from containers.files import as_text, attribute, compute_job, cubin, dksh, draw_job, program
from containers.gcn_files import code_object, gcn_job, orbis, sb
from containers.switch_files import (
    bfsha,
    bnsh,
    epicsh,
    fatbin,
    imgui,
    nvn,
    ryujinx_cache,
    yuzu_cache,
    yuzu_stage,
)

import shaderlift
from shaderlift import ShaderError
from shaderlift.ir.text_parser import parse_program

MAXWELL = {
    "compute": """
        S2R R0, SR_TID.X; MOV R2, c[0x0][0x140]; MOV R3, c[0x0][0x144]; PBK done
        top: LDG.E R4, [R2]; ISETP.GT.AND P0, PT, R4, 0x5, PT; @P0 BRK
        CAL add; STS [R0], R4; STL [0x4], R4; STG.E [R2+0x4], R4; BRA top
        done: EXIT
        add: IADD R4, R4, R0; RET
    """,
    "vertex": "ALD.128 R0, a[0x80]; FMUL R0, R0, c[0x3][0x0]; AST.128 a[0x70], R0; EXIT",
    "geometry": "ISBERD R1, [RZ]; ALD R0, a[0x70], R1; AST a[0x70], R0; OUT.EMIT R0, RZ, RZ; EXIT",
    "fragment": """
        IPA.PASS R4, a[0x7c], RZ; MUFU.RCP R4, R4; IPA R0, a[0x90], R4
        TEXS R2, R0, R0, R4, 0xc, 2D, RGBA; FMUL R0, R0, c[0x4][0x10]; EXIT
    """,
}
GCN = {
    "compute": """
        v_add_i32 v0, vcc, s4, v0
        v_cmp_gt_u32 vcc, 9, v0
        s_and_saveexec_b64 s[6:7], vcc
        s_cbranch_execz done
        buffer_store_dword v0, v0, s[0:3], 0 idxen
        done:
        s_endpgm
    """,
    "vertex": """
        s_swappc_b64 s[0:1], s[0:1]
        exp pos1 v4, off, off, off
        exp pos0 v4, v5, v6, v7 done
        s_endpgm
    """,
    "fragment": """
        v_interp_p1_f32 v4, v0, attr0.x
        v_interp_p2_f32 v4, v1, attr0.x
        image_sample v[4:7], v[4:5], s[0:7], s[8:11] dmask:0xf
        exp mrt0 v4, v5, v6, v2 done vm
        s_endpgm
    """,
}
_CODE = {stage: shaderlift.assemble(text, "maxwell") for stage, text in MAXWELL.items()}
_GCN_CODE = {stage: shaderlift.assemble(text, "gcn") for stage, text in GCN.items()}
_SHADERS_TRIED = 4


def _use(shaders, choice):
    for shader in shaders[:_SHADERS_TRIED]:
        with suppress(ShaderError):
            shaderlift.disassemble(shader)
        with suppress(ShaderError):
            abi = "nvn" if choice % 5 == 4 else None
            shaderlift.compile(shader, ("spirv", "glsl", "glasm")[choice % 3], abi=abi).reflection.to_json()


def _file(data, source=None):
    errors = []
    _use(shaderlift.load(source or data, on_error=errors.append), sum(data))
    if errors:
        raise errors[0]


def _ryujinx(data):
    contents, _, code = data.partition(b"||")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "guest.toc").write_bytes(contents)
        Path(folder, "guest.data").write_bytes(code)
        _file(data, Path(folder, "guest.data"))


def _overrides(data):
    given = dict(pair.partition("=")[::2] for pair in data.decode(errors="replace").split(" "))
    code = [*_CODE.values(), *_GCN_CODE.values()]
    _use(shaderlift.load(code[sum(data) % len(code)], assume=given), len(data))


def _assembler(arch):
    return lambda data: shaderlift.assemble(data.decode(errors="replace"), arch)


def _ir_text(data):
    parse_program(data.decode(errors="replace"))
    _file(data)


def _seeds():
    vertex, fragment = nvn("vertex", _CODE["vertex"]), nvn("fragment", _CODE["fragment"], b"constant")
    names = {"uv": 1}, {"colour": 0}, {"albedo": 2}, {"Material": 1}, {"Lights": 0}
    archive = bnsh({"fragment": [fragment, *names]}, {"compute": [nvn("compute", _CODE["compute"])]})
    sections = {
        ".text.k": _CODE["compute"],
        ".nv.info": attribute(0x12, "<2I", 2, 16),
        ".nv.shared.k": (64, 4),
    }
    sections |= {".nv.constant4": bytes(8), ".nv.global.init": b"data"}
    symbols = [("table", ".nv.global.init", 0), ("k", ".text.k", 0)]
    module = cubin({"k": [8]}, sections, symbols=symbols, relocations=[(".nv.constant4", 0, 2, 1)])
    draw = [
        yuzu_stage(stage, _CODE[stage], types={5: 3}, values={(2, 0x30): 5})
        for stage in ("vertex", "fragment")
    ]
    pixel = program("fragment", _CODE["fragment"])
    raw = [*_CODE.values(), pixel, *_GCN_CODE.values()]
    shaders = [shaderlift.load(code)[0] for code in raw]
    hex_dump = "\n".join(
        f"{at:08x}: {pixel[at : at + 16].hex(' ', 2)}  .." for at in range(0, len(pixel), 16)
    )
    words = ", ".join(hex(word) for (word,) in struct.iter_unpack("<I", _CODE["vertex"]))

    def listings(arch, texts):
        return [
            *texts.values(),
            *(shaderlift.disassemble(shader) for shader in shaders if shader.arch == arch),
        ]

    return {
        "dksh": (_file, [dksh(("tess_eval", b"constant", [0x201]), ("compute", b"", [1, 1, 1]))]),
        "nvn": (_file, [fragment[0], epicsh(*fragment), imgui(vertex, fragment), b"".join(reversed(vertex))]),
        "bnsh": (_file, [archive, bfsha({"water": archive})]),
        "yuzu": (_file, [yuzu_cache([yuzu_stage("compute", _CODE["compute"])], draw, key_bytes=624)]),
        "ryujinx": (
            _ryujinx,
            [b"||".join(ryujinx_cache(*[(pixel, b"abcd", method) for method in range(3)]))],
        ),
        "cubin": (_file, [module]),
        "fatbin": (_file, [fatbin((52, "ptx", None), (53, module, method)) for method in ("lz4", "zstd")]),
        "amdgpu": (
            _file,
            [code_object({"k": {"code": _GCN_CODE["compute"], "args": [("global_buffer", 8)]}})],
        ),
        "orbis": (
            _file,
            [
                orbis(_GCN_CODE["compute"]),
                sb(
                    _GCN_CODE["vertex"],
                    1,
                    [8, 0, 4, 1 << 21, 0x101],
                    slots=[(0x17, 2)],
                    semantics=b"\0\4\4\0\1\0",
                ),
                sb(_GCN_CODE["fragment"], 0, [24, 0, 9, 0x102, 0x102, 1, 0, 0, 15, 1], semantics=b"\1\4"),
            ],
        ),
        "raw": (_file, raw),
        "hex_text": (_file, [hex_dump, f"/* a */ u32 code[] = {{{words}}};", _CODE["vertex"].hex(" ")]),
        "job": (_file, [as_text(job) for job in (compute_job(), draw_job(), gcn_job({"user_data": [1, 2]}))]),
        "overrides": (
            _overrides,
            [
                "stage=fragment targets=0,2 depth=yes interpolation.1=flat c[2][0x30]=2d,uint target.0=sint",
                "group_size=8x8 local_bytes=64 user_sgprs=4 c[0][0][8]=1,2 SPI_PS_INPUT_ENA=2 vertex_table=2",
                "stage=geometry output_vertices=4 tessellation=quads,cw c[0][0]=3d,r32u driver=nvn",
            ],
        ),
        "maxwell_assembler": (_assembler("maxwell"), listings("maxwell", MAXWELL)),
        "gcn_assembler": (_assembler("gcn"), listings("gcn", GCN)),
        "ir_text": (_ir_text, [shaderlift.compile(shader, "ir").code for shader in shaders]),
    }


TARGETS = {
    name: (run, [seed.encode() if isinstance(seed, str) else seed for seed in seeds])
    for name, (run, seeds) in _seeds().items()
}
