from contextlib import closing

import pytest
from containers.files import compute_job, draw_job
from runtime.glsl import glsl

from shaderlift.model import ConstantBuffer, ShaderError
from shaderlift.runtime import load_job, open_device
from shaderlift.runtime.opengl.api import egl
from shaderlift.runtime.opengl.context import Context, choose_display
from shaderlift.runtime.opengl.glasm import load_program
from shaderlift.runtime.opengl.objects import Objects

EMPTY = "void main() {}"


def test_rejected_code_fails_with_the_compilers_words(device):
    with pytest.raises(ShaderError, match=r"rejects the compute shader: .*nonsense"):
        device.execute(load_job(compute_job()), [glsl("compute", "void main() { nonsense = 1; }")])


def test_stages_that_do_not_fit_fail_to_link(opengl):
    fragment = glsl("fragment", "in vec4 absent; out vec4 c; void main() { c = absent; }")
    with pytest.raises(ShaderError, match=r"cannot link .*absent"):
        opengl.execute(load_job(draw_job()), [glsl("vertex", EMPTY), fragment])


def test_api_error_fails_its_job_and_no_other(opengl):
    job = load_job(compute_job(buffers={"kept": {"data": b"abc"}}))
    bank = ConstantBuffer(binding=9999, bank=0, size=16)
    with pytest.raises(ShaderError, match=r"GL_INVALID_VALUE in glBindBufferRange\(index=9999"):
        opengl.execute(job, [glsl("compute", EMPTY, constant_buffers=(bank,))])
    assert opengl.execute(job, [glsl("compute", EMPTY)]) == {"kept": b"abc"}


def test_a_device_outlives_the_termination_of_its_display():
    job = load_job(compute_job(buffers={"kept": {"data": b"abc"}}))
    with open_device(target="glsl", dialect="opengl") as device:
        egl.eglTerminate(egl.eglGetCurrentDisplay())
        assert device.execute(job, [glsl("compute", EMPTY)]) == {"kept": b"abc"}
        egl.eglTerminate(egl.eglGetCurrentDisplay())


def test_glasm_on_another_driver_names_what_is_missing():
    with pytest.raises(ShaderError, match=r"llvmpipe .* lacks GL_NV_gpu_program5"):
        open_device("llvmpipe", target="glasm")


def test_rejected_assembly_is_quoted_with_its_place():
    """Every driver has ARB_vertex_program, which GLASM extends and is loaded like."""
    with closing(Context(choose_display(None), compatibility=True)), Objects() as objects:
        load_program(objects, "vertex", "!!ARBvp1.0\nMOV result.position, 1;\nEND")
        with pytest.raises(ShaderError, match=r"at byte \d+ \(line 3: `TEMP c; MOV b, 1;`\): \w+"):
            load_program(objects, "vertex", "!!ARBvp1.0\nTEMP a;\n TEMP c; MOV b, 1;\nEND")
