import struct
from dataclasses import replace

import pytest
from containers.files import CODE, compute_job
from runtime.glsl import glsl

from shaderlift import Output
from shaderlift.model import ConstantBuffer, Parameter, Profile, ShaderError, Source, StorageBuffer
from shaderlift.runtime import load_job, open_device

BASE = 0x5_0000_1000


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def descriptor(address, size=0):
    return struct.pack("<QI4x", address, size)


def job_with(bank, buffers, **changes):
    shaders = [{"code": CODE, "stage": "compute", "constant_banks": {"0": "bank"}}]
    return load_job(compute_job(shaders=shaders, buffers={"bank": {"data": bank}, **buffers}, **changes))


def storage(binding, offset, sized=True):
    size = Source(0, offset + 8) if sized else None
    return StorageBuffer(binding=binding, address=Source(0, offset), size=size, written=True)


def two_ranges():
    source = """
        layout(binding = 0) coherent buffer A { uint a[]; };
        layout(binding = 1) coherent buffer B { uint b[]; };
        void main() { b[0] = 7; a[0] = a.length(); a[1] = b.length(); a[2] = a[4]; }"""
    return glsl("compute", source, storage_buffers=(storage(0, 0), storage(1, 16)))


@pytest.mark.parametrize("base", [BASE, BASE + 4])
def test_ranges_alias_one_buffer_and_its_length_is_kept(device, base):
    bank = descriptor(base, 32) + descriptor(base + 16, 6)
    job = job_with(bank, {"out": {"data": b"\xff" * 35, "address": base}})
    expected = words(8, 2, 7) + b"\xff" * 4 + words(7) + b"\xff" * 15
    assert device.execute(job, [two_ranges()]) == {"bank": bank, "out": expected}


def test_null_descriptor_reaches_no_guest_memory(device):
    job = job_with(descriptor(BASE, 32), {"out": {"data": words(*range(8)), "address": BASE}})
    assert device.execute(job, [two_ranges()])["out"][8:] == words(4, 3, 4, 5, 6, 7)


@pytest.mark.parametrize(
    ("second", "complaint"), [(BASE + 0x1000, r"c\[0x0\]\[0x10\] .* no buffer"), (BASE + 1, "not aligned")]
)
def test_unusable_descriptor_is_refused(device, second, complaint):
    job = job_with(
        descriptor(BASE, 32) + descriptor(second, 4), {"out": {"data": bytes(32), "address": BASE}}
    )
    with pytest.raises(ShaderError, match=complaint):
        device.execute(job, [two_ranges()])


def test_pointer_gets_its_allocation_and_where_that_starts(device):
    source = """
        layout(binding = 0) uniform Bank { uvec4 bank[64]; };
        layout(binding = 1) uniform Fixed { uvec4 table; };
        layout(binding = 2) buffer Memory { uint memory[]; };
        layout(binding = 3) uniform Parameters { uint start; };
        void main() {
            uint at = (bank[0].x - start) / 4;
            memory[at - 1] = start % 16 + bank[63].w;
            memory[at] = table.y;
            memory[at + 1] = memory[at + 2];
        }"""
    shader = glsl(
        "compute",
        source,
        constant_buffers=(
            ConstantBuffer(binding=0, bank=0, size=1024),
            ConstantBuffer(binding=1, bank=2, size=16, data=words(5, 6)),
        ),
        storage_buffers=(storage(2, 0, sized=False),),
        parameters=(Parameter("buffer_start", 0),),
        parameter_binding=3,
    )
    buffers = {
        "out": {"data": words(1, 1, 1), "address": BASE + 8},
        "next": {"data": words(9), "address": BASE + 20},
    }
    results = device.execute(job_with(descriptor(BASE + 12), buffers), [shader])
    assert (results["out"], results["next"]) == (words(0, 6, 9), words(9))


def test_address_table_follows_pointers(vulkan):
    source = """
        #extension GL_EXT_buffer_reference : require
        #extension GL_ARB_gpu_shader_int64 : require
        struct Row { uint64_t guest, host; };
        layout(binding = 0) readonly buffer Table { uint count; uint unused[3]; Row rows[]; };
        layout(buffer_reference, buffer_reference_align = 8) buffer Link { uint64_t next; };
        Link at(uint64_t address) {
            uint row = count - 1;
            while (rows[row].guest > address) row--;
            return Link(address - rows[row].guest + rows[row].host);
        }
        void main() { at(at(0x500001008ul).next).next = count; }"""
    buffers = {
        "high": {"data": struct.pack("<Q", 0x2_0000_0008), "address": BASE + 8},
        "low": {"data": bytes(16), "address": 0x2_0000_0000},
    }
    results = vulkan.execute(job_with(b"", buffers), [glsl("compute", source, address_table_binding=0)])
    assert results["low"] == struct.pack("<2Q", 0, 2)


def sizes_shader():
    source = """
        layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
        layout(constant_id = 3) const uint WORDS = 1;
        layout(binding = 0) buffer Out { uvec4 sizes; uint threads; };
        void main() { sizes = uvec4(gl_WorkGroupSize, WORDS); atomicAdd(threads, 1); }"""
    return glsl("compute", source, storage_buffers=(storage(0, 0),), group_size=None, shared_bytes=None)


def test_sizes_become_specialisation_constants(vulkan):
    dispatch = {"grid": [2, 1, 5], "block": [2, 3, 4], "shared_bytes": 41}
    job = job_with(descriptor(BASE, 20), {"out": {"data": bytes(20), "address": BASE}}, dispatch=dispatch)
    assert vulkan.execute(job, [sizes_shader()])["out"] == words(2, 3, 4, 11, 240)


def test_launch_past_the_device_limits_is_refused(vulkan):
    job = job_with(b"", {}, dispatch={"grid": [1, 1, 1], "block": [1, 1, 1], "shared_bytes": 1 << 20})
    with pytest.raises(ShaderError, match="shared memory is 1048576"):
        vulkan.execute(job, [sizes_shader()])


def test_validation_fails_every_faulty_job_and_no_other(vulkan):
    job = job_with(descriptor(BASE, 20), {"out": {"data": bytes(20), "address": BASE}})
    good = sizes_shader()
    unbound = Output(good.code, replace(good.reflection, storage_buffers=()))
    for _ in range(12):
        with pytest.raises(ShaderError, match="Validation Error"):
            vulkan.execute(job, [unbound])
    assert vulkan.execute(job, [good])["out"] == words(1, 1, 1, 1, 1)


def test_restricting_keeps_only_what_both_have(device):
    assert device.restrict(Profile.preset("nvidia")).subgroup_size == device.profile.subgroup_size
    assert device.restrict(Profile.preset("nvidia")).viewport_mask == device.profile.viewport_mask
    assert not device.restrict(Profile.preset("minimal")).int64


def test_unknown_device_lists_the_others(device):
    with pytest.raises(ShaderError, match="no device 'abacus'") as refusal:
        open_device("abacus", target="glsl", dialect=device.dialect)
    assert device.name in str(refusal.value)


@pytest.mark.parametrize("base", [BASE, BASE + 4])
def test_timed_dispatch_runs_once_more_for_each_time(device, base):
    source = "layout(binding = 0) buffer A { uint a[]; }; void main() { a[1] += a[0]; }"
    job = job_with(descriptor(base, 8), {"out": {"data": words(5, 1), "address": base}})
    results, seconds = device.time(job, [glsl("compute", source, storage_buffers=(storage(0, 0),))], 3)
    assert results["out"] == words(5, 21)
    assert len(seconds) == 3
