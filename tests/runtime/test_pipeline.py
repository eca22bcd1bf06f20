import pytest
from containers.files import draw_job

import shaderlift
from shaderlift import Bindings, Output
from shaderlift.model import Reflection, Varying
from shaderlift.runtime import compile_pipeline, load_job

WRITTEN = (Varying(location=4, components=3),)


@pytest.mark.parametrize(("topology", "point_size"), [("lines", None), ("points", 1)])
def test_stages_share_bindings_and_know_the_one_before(monkeypatch, topology, point_size):
    told = {}

    def echo(shader, target, *, runtime, bindings, **options):
        """Takes one binding, and notes what it was last told."""
        bindings.descriptor += 1
        told[shader.stage] = (bindings.descriptor, runtime.previous_outputs, runtime.point_size)
        return Output(b"", Reflection(arch="maxwell", stage=shader.stage, target=target, outputs=WRITTEN))

    monkeypatch.setattr(shaderlift, "compile", echo, raising=False)
    job, bindings = load_job(draw_job(draw={"topology": topology})), Bindings(descriptor=5)
    compile_pipeline(job, bindings=bindings)
    assert told == {"vertex": (6, None, point_size), "fragment": (7, WRITTEN, None)}
    assert bindings.descriptor == 7
    with pytest.raises(TypeError, match="takes no runtime"):
        compile_pipeline(job, runtime=job.shaders[0].runtime)
