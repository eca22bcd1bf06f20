"""Faults are planted in passes and back ends, and `verify` must find them, and nothing else."""

import io
import math
from dataclasses import replace

import pytest
from guest import compute_job, words
from PIL import Image
from verification.planting import BRIGHTER, planted

from shaderlift import Output
from shaderlift.interp import Leeway
from shaderlift.ir import opcodes as op
from shaderlift.runtime.interpreter import Interpreter
from shaderlift.verification import Host, verify
from shaderlift.verification.expectation import Expectation


def hosts(*devices):
    return [Host(device, device.profile) for device in devices]


def verdicts(findings):
    return [(finding.subject, finding.verdict, finding.culprit) for finding in findings]


LARGER = compute_job("IMNMX.U32 R0, R0, R1, !PT", [[1, 1], [7, 9]])


@pytest.mark.parametrize(
    "step", ["simplify", "trace_pointers", "lower_floats", "simplify.2", "collect_usage"]
)
def test_a_wrong_rewrite_is_traced_to_its_pass(step):
    (finding,) = verify(LARGER, [], planted(step))
    assert str(finding) == (
        "optimised IR differs: out+0x10 is 0x00000007, not 0x00000009; "
        f"the pass `{step}` first changes the result"
    )


def test_a_rewrite_for_one_host_is_traced_with_its_profile(device):
    """Only a host that does not fuse gets a sum of doubles."""
    job = compute_job("FFMA.FTZ R0, R0, R1, R2", [[3.0, 5.0, 7.0]])
    host = Host(device, device.restrict(device.profile.preset("lavapipe")))
    host = host._replace(profile=replace(host.profile, float_mode="exact"))
    assert verdicts(verify(job, [host], planted("lower_floats", op.FADD, op.FMUL))) == [
        ("optimised IR", "agrees", None),
        ("spirv", "differs", "lower_floats"),
    ]


class Miswritten(Host):
    def compile(self, job, passes):
        outputs = super().compile(job, passes)
        return [Output(each.code.replace("max(", "min("), each.reflection) for each in outputs]


def test_a_wrong_back_end_is_named(device, opengl):
    assert verdicts(verify(LARGER, [*hosts(device), Miswritten(opengl, opengl.profile)])) == [
        ("optimised IR", "agrees", None),
        ("spirv", "agrees", None),
        ("glsl-opengl", "differs", "glsl-opengl"),
    ]


def allows(body, inputs, *results):
    job = compute_job(body, [inputs])
    expectation = Expectation(job, Interpreter.profile)
    return not expectation.compare(Interpreter().run(job) | {"out": words(*results)}).difference


def test_the_tolerance_of_a_function_reaches_only_what_depends_on_it():
    body, inputs = "MUFU.RCP R0, R0; FMUL R0, R0, 1000; FMUL R1, R1, 1000", [3.0, 1 / 3]
    assert allows(body, inputs, 1000 / 3 * (1 + 2**-21), 1000 * (1 / 3 + 2**-25 / 3), 0, 0)
    assert not allows(body, inputs, 1000 / 3 * (1 + 2**-16), 1000 * (1 / 3 + 2**-25 / 3), 0, 0)
    assert not allows(body, inputs, 1000 / 3, 1000 / 3 * (1 + 2**-21), 0, 0)


def test_garbage_may_be_anything_but_a_nan_must_be_one():
    body, inputs = "MOV R0, R20; FADD R1, R1, -R1", [0, math.inf]
    assert allows(body, inputs, 12345, 0xFFC0_0000, 0, 0)
    assert not allows(body, inputs, 12345, math.inf, 0, 0)
    assert not allows(body, inputs, 12345, 0xFFC0_0000, 1, 0)


def test_the_order_of_atomics_is_open_but_their_sum_is_not(device):
    body = "MOV R58, c[0x0][0x0]; ATOM.E.ADD R0, [R58+0x8], R1"
    job = compute_job(body, [[0, 1 << n] for n in range(4)])
    expectation = Expectation(job, Interpreter.profile)
    (reversed_order,) = Interpreter().run_each(job, [Leeway(order=1)])
    assert expectation.compare(reversed_order) == (None, "4 words unspecified")
    assert "data+0x8" in expectation.compare(reversed_order | {"data": job.buffers["data"].data}).difference


def test_a_wrong_optimisation_of_a_draw_is_named_and_pictured(device):
    (finding,) = verify(BRIGHTER, hosts(device), planted("fold_perspective"))
    assert verdicts([finding]) == [("spirv against unoptimised", "differs", "fold_perspective")]
    assert "4 of 4 pixels of colour differ" in finding.detail
    picture = Image.open(io.BytesIO(finding.pictures["colour"]))
    assert [picture.getpixel((x, 0)) for x in (0, 2, 4)] == [(255, 0, 0), (64, 0, 0), (255, 0, 255)]


def test_the_back_end_that_draws_unlike_the_others_is_named(device, vulkan, opengl):
    findings = verify(BRIGHTER, [Miswritten(opengl, opengl.profile), *hosts(device, vulkan)])
    assert verdicts(findings)[3:] == [
        ("glsl-opengl against spirv", "differs", "glsl-opengl"),
        ("glsl-vulkan against spirv", "agrees", None),
    ]
