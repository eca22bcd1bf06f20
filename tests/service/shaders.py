"""Small shaders for the tests of batches, the cache and the server."""

import struct
from pathlib import Path

import shaderlift
from shaderlift import Abi, Shader, Snapshot, TextureInfo
from shaderlift.maxwell.isa.assembler import assemble

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
_STORE = "MOV R2, c[0x0][0x0]; MOV R3, c[0x0][0x4]; STG.E [R2], R0; EXIT"


def kernel(body, **fields):
    return Shader(arch="maxwell", stage="compute", code=assemble(f"{body}; {_STORE}"), **fields)


def numbered(number):
    return kernel(f"MOV32I R0, {number:#x}", name=f"k{number}")


def textured(number_type="float", uniform=0):
    """Its translation depends on the texture's type, and not on the uniform."""
    banks = {2: struct.pack("<16xI", 7), 3: struct.pack("<I", uniform)}
    environment = Snapshot(banks, textures={7: TextureInfo("2d", number_type)})
    body = "TLD.LZ R0, RZ, 0x4, 2D, 0x1; IADD R0, R0, c[0x3][0x0]"
    return kernel(body, environment=environment, abi=Abi(texture_bank=2))


def refused(**fields):
    return kernel("BPT.TRAP 0x1", **fields)


def on_gcn():
    """`v_mov_b32 v0, 1.0; exp pos0 v0, v0, v0, v0 done; s_endpgm`."""
    code = struct.pack("<4I", 0x7E0002F2, 0xF80008CF, 0, 0xBF810000)
    return Shader(arch="gcn", stage="vertex", code=code)


def mixture():
    return [*shaderlift.load(EXAMPLES / "ray_marching.json"), textured(), on_gcn(), refused(file="a.bin")]


def contents(result):
    if isinstance(result, shaderlift.ShaderError):
        return type(result), vars(result), str(result)
    return result.code, result.reflection


def compiled(shader, *arguments, **options):
    try:
        return contents(shaderlift.compile(shader, *arguments, **options))
    except shaderlift.ShaderError as error:
        return contents(error)
