import io
import struct

import numpy as np
import pytest
from containers.files import draw_job
from PIL import Image
from runtime.glsl import glsl

from shaderlift.model import Varying
from shaderlift.runtime import load_job
from shaderlift.runtime.pictures import pictures

COVER = [(-1, -1), (3, -1), (-1, 3)]
FLOATS = [{"name": "colour", "format": "rgba32f", "clear": [9, 9, 9, 9]}]


def varying(location, components=15, **rest):
    return Varying(location=location, components=components, **rest)


def vertex():
    source = """
        layout(location = 0) in vec4 position;
        layout(location = 3) in vec4 extra;
        layout(location = 0) out vec4 passed;
        void main() { gl_Position = position; passed = extra; }"""
    return glsl("vertex", source, inputs=(varying(0), varying(3)))


def fragment():
    source = """
        layout(location = 0) flat in vec4 passed;
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(gl_FragCoord.y, gl_FrontFacing, passed.x, passed.w); }"""
    return glsl("fragment", source, outputs=(varying(0),))


def job_of(corners, stages=("vertex", "fragment"), extra=None, **draw):
    attributes = [{"location": 0, "buffer": "corners", "format": "rg32f"}]
    buffers = {"corners": {"data": np.float32(corners).tobytes()}}
    if extra:
        buffers["extra"] = {"data": extra}
        attributes.append(
            {
                "location": 3,
                "buffer": "extra",
                "format": "r16f",
                "offset": 2,
                "stride": 4,
                "per_instance": True,
            }
        )
    draw = {"attributes": attributes, "vertices": len(corners), "targets": FLOATS} | draw
    return load_job(draw_job(stages, draw, buffers=buffers))


def pixels(data):
    return np.frombuffer(data, "<f4").reshape(-1, 4, 4)


@pytest.mark.parametrize("front", [True, False])
def test_row_zero_is_at_minus_one_and_counter_clockwise_is_front(device, front):
    corners = [(-4, -1), (4, -1), (0, -0.4)]
    image = pixels(
        device.execute(job_of(corners if front else corners[::-1]), [vertex(), fragment()])["colour"]
    )
    assert (image[0] == [0.5, front, 0, 1]).all()
    assert (image[1:] == 9).all()


def test_instances_step_through_their_attribute(device):
    job = job_of(COVER, extra=np.float16([1, 2, 3, 4, 5, 6]).tobytes(), instances=3)
    assert (pixels(device.execute(job, [vertex(), fragment()])["colour"])[..., 2] == 6).all()


def test_targets_of_every_kind_and_depth(device):
    source = """
        layout(location = 0) out vec4 half_floats;
        layout(location = 2) out ivec4 integers;
        layout(location = 3) out vec4 nowhere;
        void main() {
            half_floats = nowhere = vec4(1.5);
            integers = ivec4(-3);
            gl_FragDepth = gl_FragCoord.x / 4;
        }"""
    shader = glsl("fragment", source, outputs=(varying(0, 1), varying(2, number_type="sint"), varying(3)))
    targets = [
        {"name": "halves", "format": "rg16f", "clear": [0.25, 0.5, 0, 0]},
        {"name": "unwritten", "format": "r32u", "clear": ["0xFFFFFFFE", 0, 0, 0]},
        {"name": "integers", "format": "r32i", "clear": [-1, 0, 0, 0]},
    ]
    job = job_of(COVER, targets=targets, size=[4, 1], depth={"name": "depth", "clear": 0.5, "test": "less"})
    results = device.execute(job, [vertex(), shader])
    assert results["halves"] == struct.pack("<8e", 1.5, 0.5, 1.5, 0.5, 0.25, 0.5, 0.25, 0.5)
    assert results["unwritten"] == struct.pack("<I", 0xFFFF_FFFE) * 4
    assert results["integers"] == struct.pack("<4i", -3, -3, -1, -1)
    assert results["depth"] == struct.pack("<4f", 0.125, 0.375, 0.5, 0.5)
    assert pictures(job.launch, results).keys() == {"halves", "unwritten", "integers", "depth"}


def test_five_stages_with_glsl_winding_layers_and_viewports(device):
    control = """
        layout(vertices = 1) out;
        void main() {
            for (int i = 0; i < 3; i++) gl_TessLevelOuter[i] = 1;
            gl_TessLevelInner[0] = 1;
        }"""
    evaluation = """
        layout(triangles, ccw) in;
        void main() { gl_Position = vec4(gl_TessCoord.xy * 4 - 1, 0, 1); }"""
    geometry = """
        layout(triangles) in;
        layout(triangle_strip, max_vertices = 3) out;
        layout(location = 0) out vec4 passed;
        void main() {
            for (int i = 0; i < 3; i++) {
                gl_Position = gl_in[i].gl_Position;
                passed = vec4(5);
                gl_Layer = gl_ViewportIndex = 1;
                EmitVertex();
            }
        }"""
    shaders = [vertex(), glsl("tess_control", control), glsl("tess_eval", evaluation)]
    shaders += [glsl("geometry", geometry), fragment()]
    job = job_of(
        COVER[:2],
        [shader.reflection.stage for shader in shaders],
        topology="patches",
        patch_vertices=2,
        tessellation={"domain": "triangles"},
        layers=2,
        viewports=[[0, 0, 4, 4], [0, 3, 4, 1]],
    )
    image = pixels(device.execute(job, shaders)["colour"])
    assert (image[:7] == 9).all()
    assert (image[7] == [3.5, 1, 5, 5]).all()


def test_samples_are_resolved(device):
    shader = glsl(
        "fragment",
        "layout(location = 0) out vec4 c; void main() { c = vec4(gl_SampleID / 5.0); }",
        outputs=(varying(0),),
    )
    targets = [{"name": "colour", "format": "rgba16f"}]
    results = device.execute(
        job_of(COVER, samples=4, targets=targets, depth={"name": "z"}), [vertex(), shader]
    )
    assert np.frombuffer(results["colour"], "<f2") == pytest.approx(0.3, abs=0.01)
    assert "z" not in results


def test_captures_go_to_job_buffers(device):
    source = """
        layout(location = 0, xfb_buffer = 0, xfb_offset = 4, xfb_stride = 8) out float number;
        void main() { number = gl_VertexIndex + 1; gl_Position = vec4(0); }"""
    capture = {"location": 0, "component": 0, "buffer": "kept", "offset": 4, "stride": 8}
    job = draw_job(
        ["vertex"], {"captures": [capture], "targets": []}, buffers={"kept": {"data": {"zeros": 28}}}
    )
    results = device.execute(load_job(job), [glsl("vertex", source)])
    assert results == {"kept": struct.pack("<7f", 0, 1, 0, 2, 0, 3, 0)}


def test_picture_is_upright_and_clamped():
    job = load_job(draw_job(draw={"size": [1, 2], "targets": FLOATS}))
    data = struct.pack("<8f", -1, 0.2, 7, 1, float("nan"), float("inf"), 0, 1)
    picture = Image.open(io.BytesIO(pictures(job.launch, {"colour": data})["colour"]))
    assert np.asarray(picture).tolist() == [[[0, 255, 0, 255]], [[0, 51, 255, 255]]]


def test_a_blend_does_not_outlast_its_job(device):
    source = """
        layout(location = 0, index = 0) out vec4 colour;
        layout(location = 0, index = 1) out vec4 weight;
        void main() { colour = vec4(0.5); weight = vec4(0); }"""
    dual = glsl("fragment", source, outputs=(varying(0), varying(0, index=1)))
    device.execute(job_of(COVER, blend=["src1_alpha", "zero"]), [vertex(), dual])

    source = "layout(location = 1) out vec4 colour; void main() { colour = vec4(2); }"
    job = job_of(COVER, targets=[*FLOATS, {"name": "second", "format": "r32f"}], size=[1, 1])
    results = device.execute(job, [vertex(), glsl("fragment", source, outputs=(varying(1),))])
    assert results["second"] == struct.pack("<f", 2)
