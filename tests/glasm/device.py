"""The evaluator as a device: it binds a job's resources as the OpenGL runner does."""

from dataclasses import replace

from glasm.checker import check
from glasm.flow import Dispatch
from glasm.images import ImageUnit
from glasm.memory import Buffer
from glasm.threads import Bound
from shaderlift import Image, Profile
from shaderlift.runtime import Device
from shaderlift.runtime.alignment import aligned_start
from shaderlift.runtime.memory import ROW
from shaderlift.runtime.resources import address_table, resolve


class Evaluator(Device):
    """Runs compute jobs that sample no texture. Other jobs are checked, and raise NotImplementedError.

    A program that would not load raises `Rejected`. One that might crash or hang a GPU raises `Fault`.
    """

    name = "the GLASM evaluator"
    target = "glasm"
    dialect = "opengl"

    def __init__(self, *, storage_pointers=False, most_trips=100_000):
        """`most_trips` counts those of all loops and warps of a job."""
        self.profile = replace(
            Profile.preset("nvidia"), float_mode="exact", storage_pointers=storage_pointers
        )
        self._most_trips = most_trips

    def has(self, feature):
        return feature == "storage_pointers" or super().has(feature)

    def close(self):
        pass

    def _execute(self, job, outputs):
        programs = [check(output.code) for output in outputs]
        if programs[0].source.stage != "compute":
            raise NotImplementedError("the evaluator does not draw")
        reflection = outputs[0].reflection
        resources, bound, copies = resolve(job, [reflection]), Bound(), {}

        def copy_of(region):
            """The host's buffer, and where the region starts in it."""
            if region not in copies:
                start = aligned_start(resources, region, ROW)
                copies[region] = bytearray(start) + region.data, start
            return copies[region]

        def bind_storage(binding, data, offset, size):
            if "storage_pointers" in reflection.features:
                high, low = divmod(bound.resident.address_of(data) + offset, 1 << 32)
                bound.locals[binding] = [low, high, size, 0]
            else:
                bound.buffers["STORAGE", binding] = Buffer(memoryview(data)[offset : offset + size])

        for _, binding, data in resources.uniforms:
            bound.buffers["CBUFFER", binding] = Buffer(data)
        for _, binding, region, offset, size in resources.ranges:
            data, start = copy_of(region)
            bind_storage(binding, data, start + offset, size)
        for _, binding in resources.address_tables:
            mapped = {address: copy_of(region) for address, region in resources.memory.mapped.items()}
            table = address_table(
                {a: bound.resident.address_of(data) + start for a, (data, start) in mapped.items()}
            )
            bind_storage(binding, table, 0, len(table))
        texels = {name: bytearray(texture.data) for name, texture in job.textures.items() if texture.storage}
        for _, wanted, views in resources.views:
            for unit, view in enumerate(views if isinstance(wanted, Image) else (), wanted.binding):
                bound.images[unit] = ImageUnit(view, texels.get(view.name) or bytearray(view.texture.data))

        Dispatch(programs[0], bound, self._most_trips).run(job.launch.grid)
        results = {name: buffer.data for name, buffer in job.buffers.items()}
        results |= {name: bytes(data) for name, data in texels.items()}
        for region, (data, start) in copies.items():
            results |= {name: bytes(data[start:][span]) for name, span in region.buffers.items()}
        return results
