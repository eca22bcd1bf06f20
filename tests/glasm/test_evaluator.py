import struct

import pytest
from containers.files import CODE, compute_job

from glasm import Evaluator, Fault
from shaderlift import Output, Reflection, Source, StorageBuffer
from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.runtime import load_job, open_device

ADDRESS = 0x7_0000_0000
OUT = StorageBuffer(binding=0, address=Source(0, 0), size=None, written=True)
TEMPLATE = """!!NVcp5.0
OPTION NV_shader_storage_buffer; OPTION NV_gpu_program_fp64;
OPTION NV_shader_thread_group; OPTION NV_shader_thread_shuffle;
GROUP_SIZE {threads}; SHARED_MEMORY 256;
SHARED shared[] = {{program.sharedmem}}; STORAGE out[] = {{program.storage[0]}};
TEMP R, T, id, A[4]; LONG TEMP D;
MOV.U id.x, invocation.localindex.x; SHL.U id.y, id.x, 2;
{body}
STB.U32 R.x, out[id.y];
END"""
ALL_ONES, GARBAGE = 0xFFFF_FFFF, 0xDEAD_BEEF


def job_of(threads, code=CODE):
    shader = {"code": code, "stage": "compute", "constant_banks": {"0": "bank"}, "shared_bytes": 256}
    buffers = {
        "bank": {"data": struct.pack("<Q", ADDRESS)},
        "out": {"data": bytes(4 * threads), "address": ADDRESS},
    }
    dispatch = {"grid": [1, 1, 1], "block": [threads, 1, 1]}
    return load_job(compute_job(shaders=[shader], buffers=buffers, dispatch=dispatch))


def run(body, threads=1):
    """Each thread's R.x. Its number is in id.x, and four times that in id.y."""
    reflection = Reflection(arch="maxwell", stage="compute", target="glasm", storage_buffers=(OUT,))
    code = Output(TEMPLATE.format(threads=threads, body=body), reflection)
    data = Evaluator(most_trips=100).execute(job_of(threads), [code])["out"]
    return list(struct.unpack(f"<{threads}I", data))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", GARBAGE),
        ("MOV.F R, 0x10;", 0x4180_0000),
        ("MOV.S R, {1, -2}.y;", 0xFFFF_FFFE),
        ("MOV.U R, {1}.w;", 1),
        ("MOV.F R, -|0.0|;", 0x8000_0000),
        ("MOV.U T, {1, 2}; MOV.U T, T.yxzw; MOV.U R, T.y;", 1),
        ("MAD.F R, 4097, 4097, -16785408;", 0x3F80_0000),
        ("CVT.F32.U32.CEIL R, 0x1000001;", 0x4B80_0001),
        ("CVT.F32.F64.TRUNC R, 1e300;", 0x7F7F_FFFF),
        ("CVT.S32.F32 R, 2.5;", 2),
        ("SLT.F R, 1, 2;", 0x3F80_0000),
        ("SLT.U R, 1, 0xffffffff;", ALL_ONES),
        ("MUL.S.HI R, -1, 1;", ALL_ONES),
        ("SHL.U R, 1, 32;", GARBAGE),
        ("BFE.S R, {4, 8}, 0x900;", 0xFFFF_FFF9),
        ("BFI.U R, {4, 8}, 0xff, 1;", 0xF01),
        ("PK2H.U R, {1, -2};", 0xC000_3C00),
        ("MOV.S T, -1; ADD.S64 D, T, T; UP64.U T, D; MOV.U R, T.y;", ALL_ONES),
        ("MOV.S T, -1; ADD.U64 D, T, T; UP64.U T, D; MOV.U R, T.y;", 1),
        ("ADD.F64 D, 1, 1e-10; MOV.F R, D;", 0x3F80_0000),
        ("MOV.U R, 0; ADD.U.CC T.x, 0xffffffff, 1; MOV.U R (CF.x), 7;", 7),
        ("MOV.U R, 0; SUB.S.CC1 T.x, -0x7fffffff, 9; IF LT1.x; MOV.U R, 7; ENDIF;", 7),
        ("MOV.U A[2], 5; MOV.U T, 1; MOV.U R, A[T.x + 1];", 5),
        ("STS.U32 0x8001, shared[4]; LDS.S8 R, shared[5];", 0xFFFF_FF80),
        ("STB.U32 5, out[64]; LDB.U32 R, out[64];", 0),
        ("MOV.U R, 0; REP.S 3; ADD.U R, R, 2; ENDREP;", 6),
    ],
)
def test_instruction_gives_what_the_specification_says(body, expected):
    assert run(body) == [expected]


def test_threads_leave_a_loop_apart_and_meet_again():
    body = """
        MOV.U R, 0;
        REP;
          SUB.U.CC T.x, R.x, id.x; BRK (EQ.x);
          ADD.U R.x, R.x, 1; AND.U.CC T.x, R.x, 1; CONT (NE.x);
          TGBALLOT.U R.y, 1;
        ENDREP;
        SEQ.U.CC T.x, id.x, 1; RET (NE.x);
        TGBALLOT.U R.z, 1; MAD.U R.x, R.y, 0x100, R.z;"""
    assert run(body, 5) == [0x1D, 0, 0x1C1D, 0x1C1D, 0x101D]


def test_shuffle_stays_in_its_warp_and_segment():
    expected = [thread + 1 if thread % 8 < 7 else thread for thread in range(40)]
    assert run("SHFDOWN.U T, id.x, 1, 0x181f; MOV.U R, T.y;", 40) == expected


@pytest.mark.parametrize(("barrier", "from_second_warp"), [("BAR;", 63), ("", GARBAGE)])
def test_only_a_barrier_waits_for_other_warps(barrier, from_second_warp):
    body = f"STS.U32 id.x, shared[id.y]; {barrier} SUB.U T.x, 252, id.y; LDS.U32 R, shared[T.x];"
    assert run(body, 64)[::63] == [from_second_warp, 0]


def test_atomics_take_turns():
    assert run("STS.U32 0, shared[0]; ATOMS.IWRAP.U32 R.x, 2, shared[0];", 5) == [0, 1, 2, 0, 1]
    assert run("STS.U32 1, shared[0]; ATOMS.CSWAP.U32 R.x, {1, 9}, shared[0];", 2) == [1, 9]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("MOV.U64 D, 64; LOAD.U32 R, D.x;", "no resident buffer"),
        ("LDS.U32X2 R, shared[4];", "not aligned"),
        ("MOV.U T, 256; STS.U32 R, shared[T.x];", "outside the 256 bytes"),
        ("MOV.U T, 4; MOV.U A[T.x], 1;", "outside A"),
        ("REP; BRK (FL); ENDREP;", "does not end"),
    ],
)
def test_what_could_crash_a_gpu_is_a_fault(body, complaint):
    with pytest.raises(Fault, match=f"line 8: .*{complaint}"):
        run(body)


def test_compiled_job_gives_what_vulkan_does():
    sums_of_neighbours = """
        S2R R0, SR_TID.X; SHL R1, R0, 0x2; STS [R1], R0; BAR.SYNC 0x0
        MOV R4, RZ
        again: LDS R5, [R1]; IADD R4, R4, R5; IADD R1, R1, 0x34
        ISETP.LT.AND P0, PT, R1, 0xa0, PT; @P0 BRA again
        ISCADD R2.CC, R0, c[0x0][0x0], 0x2; IADD.X R3, RZ, c[0x0][0x4]
        RED.E.ADD [R2], R4; EXIT"""
    job = job_of(40, assemble(sums_of_neighbours))
    with open_device() as device:
        expected = device.run(job)
    assert struct.unpack_from("<I", expected["out"]) == (13 + 26 + 39,)
    assert Evaluator().run(job) == Evaluator(storage_pointers=True).run(job) == expected
