import pytest

from glasm import Rejected, check

STAGES = {
    "vp": "",
    "tcp": "VERTICES_OUT 3;",
    "tep": "TESS_MODE QUADS;",
    "gp": "PRIMITIVE_IN LINES_ADJACENCY; PRIMITIVE_OUT LINE_STRIP; VERTICES_OUT 2;",
    "fp": "",
    "cp": "GROUP_SIZE 8 2; SHARED_MEMORY 16;",
}
STORAGE = "STORAGE s[] = {program.storage[0]};"


def program(stage, body, *options):
    header = "".join(f"OPTION {option};" for option in options) + STAGES[stage]
    return f"!!NV{stage}5.0\n{header}\nTEMP R, A[4]; LONG TEMP D;\n{body}\nEND\n"


@pytest.mark.parametrize(
    ("stage", "body", "option"),
    [
        ("cp", "ADD.F64 D, D, 1e300;", "NV_gpu_program_fp64"),
        ("vp", f"{STORAGE} LDB.U32X4 R, s[R.x + 16];", "NV_shader_storage_buffer"),
        ("cp", "LOAD.U8X4 R, D.x;", "NV_gpu_program5_mem_extended"),
        ("cp", "ATOM.MIN.U64 D.x, D, D.y;", "NV_shader_atomic_int64"),
        ("cp", "ATOM.ADD.F32 R.x, 1.5, D.x;", "NV_shader_atomic_float"),
        ("cp", "ATOM.MAX.F16X2 R.xy, R.x, D.x;", "NV_shader_atomic_fp16_vector"),
        ("tep", "TGBALLOT.U R.x, primitive.threadid.x;", "NV_shader_thread_group"),
        ("gp", "SHFXOR.U R, R.x, 1, 31;", "NV_shader_thread_shuffle"),
        ("fp", "TEX.F.SPARSE R, R, texture[0], 2D, (1, -1); IF RESIDENT; ENDIF;", "EXT_sparse_texture2"),
        ("fp", "LOADIM.F R, R, image[0], ARRAY2D;", "EXT_shader_image_load_formatted"),
        ("fp", "DDX.F.FINE R, -|R.yxwz|;", "ARB_derivative_control"),
        ("fp", "OUTPUT second = result.color[1];", "ARB_draw_buffers"),
        ("vp", "MOV.U result.layer.x, 1;", "NV_viewport_array2"),
        ("tcp", "ATTRIB all = vertex.out.attrib[2]; BAR; MOV R, all[R.x];", "NV_internal"),
    ],
)
def test_feature_loads_only_with_its_option(stage, body, option):
    assert check(program(stage, body, option)).needed_options == {option}
    with pytest.raises(Rejected, match=f"line 4: .* needs OPTION {option}"):
        check(program(stage, body))


@pytest.mark.parametrize(
    ("stage", "body", "complaint"),
    [
        ("vp", "MOV R, 1", "expected `;`"),
        ("vp", "MOV R, 1 @;", "expected `;`, not `@`"),
        ("vp", "OPTION NV_internal;", "options come first"),
        ("vp", "MOV Q, 1;", "not declared"),
        ("vp", "TEMP R;", "is taken"),
        ("vp", "TEMP big[4096];", "temporaries"),
        ("vp", "MOV R.yx, 1;", "xyzw order"),
        ("vp", "MOV R, R.xy;", "one or four"),
        ("vp", "RCP R, R;", "must be a scalar"),
        ("vp", "ADD R, R;", "operand is missing"),
        ("vp", "NOT R, R, R;", "too many operands"),
        ("vp", "MOV R, A;", "takes 1 indices"),
        ("vp", "MOV R, A[4];", "outside A"),
        ("vp", "MOV R, A[R.x - 1];", "outside A"),
        ("vp", "MOV R, result.position;", "is OUTPUT"),
        ("vp", "MOV vertex.attrib[0], R;", "is ATTRIB"),
        ("vp", "MOV R, vertex.attrib[R.x];", "index is a constant"),
        ("vp", "MOV R, fragment.position;", "no binding of this stage"),
        ("vp", "MOV.U R, 1.5;", "no integer"),
        ("vp", "MOV.U R, {-1};", "does not fit"),
        ("vp", "MOV.S R, 0x80000000;", "does not fit"),
        ("vp", "INT TEMP I; ADD.F R, I, 1;", "is INT"),
        ("vp", "AND.F R, R, R;", "no modifier F"),
        ("vp", "BTC.U64 D, D;", "no modifier U64"),
        ("vp", "ADD.S.SAT R, R, R;", "only floats"),
        ("vp", "CVT.F32 R, R;", "two types"),
        ("vp", "CVT.F32.S32 R, -R;", "takes no -"),
        ("vp", "PK64.U R, R;", "writes a LONG"),
        ("vp", "UP64.U R, 5;", "reads a LONG"),
        ("vp", "LOAD R, D.x;", "storage modifier is missing"),
        ("vp", "ATOM.IWRAP.S32 R, R, D.x;", "no atomic IWRAP"),
        ("vp", "LDC.U32 R, program.buffer[0];", "needs a variable"),
        ("vp", "KIL TR;", "no instruction KIL"),
        ("vp", "IF R.x; ENDIF;", "expected a condition"),
        ("vp", "IF NE; ELSE; ELSE; ENDIF;", "second ELSE"),
        ("vp", "IF NE; REP 2; ENDIF; ENDREP;", "closes nothing"),
        ("vp", "IF NE;", "left open"),
        ("vp", "BRK;", "in no loop"),
        ("vp", "REP; REP; BRK; ENDREP; ENDREP;", "no count, BRK or RET"),
        ("gp", "MOV R, vertex[4].position;", "no such vertex"),
        ("gp", "MOV R, vertex.position;", "vertex is missing"),
        ("gp", "EMITS 1;", "only points"),
        ("fp", "TEX R, R, texture[0], 2D; TXL R, R, texture[0], SHADOW2D;", "two targets"),
        ("fp", "TEX R, R, texture[0].x, 2D;", "only a gather"),
        ("fp", "TEX R, R, texture[0], CUBE, (1);", "does not fit CUBE"),
        ("fp", "TEX R, R, texture[0], 2D, (8, 0);", "out of range"),
        ("fp", "TXG R, R, texture[0], 3D;", "cannot read 3D"),
        (
            "fp",
            "FLAT ATTRIB one = fragment.attrib[0]; ATTRIB two = fragment.attrib[0];",
            "two interpolations",
        ),
        ("cp", "SHARED m[] = {program.sharedmem}; LDS.U32 R, m[16];", "outside m"),
    ],
)
def test_faulty_statement_is_rejected(stage, body, complaint):
    with pytest.raises(Rejected, match=complaint):
        check(program(stage, body))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("!!NVxp5.0 END", "starts with"),
        ("!!NVvp5.0 TEMP R;", "end of the text"),
        ("!!NVvp5.0 OPTION ARB_draw_buffers; END", "no option"),
        ("!!NVvp5.0 GROUP_SIZE 1; END", "no GROUP_SIZE"),
        ("!!NVcp5.0 END", "GROUP_SIZE is missing"),
        ("!!NVcp5.0 GROUP_SIZE 64 64; END", "too large"),
        ("!!NVcp5.0 GROUP_SIZE 1; SHARED m[] = {program.sharedmem}; END", "SHARED_MEMORY is missing"),
        ("!!NVtep5.0 TESS_MODE QUADS; TESS_MODE QUADS; END", "twice"),
        ("!!NVgp5.0 PRIMITIVE_IN LINE_ADJACENCY; END", "cannot be LINE_ADJACENCY"),
        ("!!NVgp5.0 OPTION NV_geometry_shader_passthrough; PRIMITIVE_IN POINTS; EMIT; END", "emits nothing"),
        (
            "!!NVgp5.0 OPTION NV_geometry_shader_passthrough; PRIMITIVE_IN POINTS;"
            " PASSTHROUGH result.attrib[0..3]; MOV result.attrib[2], 1; END",
            "also passed through",
        ),
    ],
)
def test_faulty_header_is_rejected(text, complaint):
    with pytest.raises(Rejected, match=complaint):
        check(text)
