import io
import os
import random
import runpy
import struct
import subprocess
import sys
from dataclasses import replace

import pytest
from service.shaders import EXAMPLES, compiled, mixture, numbered, refused, textured

import shaderlift
from shaderlift import Bindings, Cache, Profile, Reflection, RuntimeInfo, Snapshot, api, server
from shaderlift.model.packing import pack, reader_of, unpack
from shaderlift.server import frames

HELLO, COMPILE, LOAD, ANSWER, RESULT, ERROR, QUESTION = range(1, 8)
SERVE = [sys.executable, "-m", "shaderlift", "serve"]
UNKNOWN = replace(textured(), environment=Snapshot())


def raw(kind, body, version=1):
    return struct.pack("<IHH", len(body), version, kind) + body


def message(kind, value):
    return raw(kind, pack(value))


def request(shader, **options):
    return message(COMPILE, {"shader": shader, **options})


def parse(data):
    replies = []
    while data:
        size, version, kind = struct.unpack_from("<IHH", data)
        assert version == 1
        replies.append((kind, unpack(data[8 : 8 + size])))
        data = data[8 + size :]
    return replies


def talk(*messages, cache=None, ends_cleanly=True):
    sink = io.BytesIO()
    assert server.serve(io.BytesIO(b"".join(messages)), sink, cache) == ends_cleanly
    return parse(sink.getvalue())


def output(reply):
    assert reply[0] == RESULT, reply
    return reply[1]["code"], reader_of(Reflection)(reply[1]["reflection"])


def test_a_client_that_sends_all_it_knows_is_asked_nothing():
    shaders = mixture()[:-1]
    assert list(map(output, talk(*map(request, shaders)))) == list(map(compiled, shaders))


def test_options_are_those_of_compile():
    options = {"target": "glsl", "dialect": "opengl", "runtime": RuntimeInfo(y_negated=True), "loop_limit": 3}
    changes = {"preset": "nvidia", "float_mode": "exact"}
    (reply,) = talk(request(textured(), profile=changes, bindings={"texture_unit": 4}, **options))
    profile, bindings = replace(Profile.preset("nvidia"), float_mode="exact"), Bindings(texture_unit=4)
    assert output(reply) == compiled(textured(), profile=profile, bindings=bindings, **options)
    assert reply[1]["bindings"] == vars(bindings)

    defaults = {name: value for name, value in api.compile.__kwdefaults__.items() if name != "passes"}
    assert output(*talk(request(numbered(1), **defaults))) == compiled(numbered(1))


def test_what_is_not_known_is_asked_once(tmp_path):
    def exchange(number_type):
        return (
            request(UNKNOWN),
            message(ANSWER, 7),
            message(ANSWER, {"type": "2d", "number_type": number_type}),
        )

    with Cache(tmp_path) as cache:
        replies = talk(*exchange("float"), *exchange("uint"), *exchange("float"), cache=cache)
    questions = [("read_constant", (2, 0x10)), ("texture", (7,))]
    assert [tuple(body.values()) for kind, body in replies if kind == QUESTION] == questions * 3
    assert list(map(output, replies[2::3])) == [
        compiled(textured(kind)) for kind in ("float", "uint", "float")
    ]


def test_load_gives_shaders_that_can_be_sent_back():
    path = EXAMPLES / "ray_marching.json"
    (_, loaded), (kind, missing) = talk(*(message(LOAD, {"source": str(p)}) for p in (path, path / "x")))
    assert list(map(output, talk(*map(request, loaded["shaders"])))) == list(
        map(compiled, shaderlift.load(path))
    )
    assert (kind, missing["blame"]) == (ERROR, "shader")


@pytest.mark.parametrize(
    ("bad", "blame", "text"),
    [
        (request(refused()), "shader", "at 0x0008: `BPT"),
        (raw(HELLO, b"later", version=2), "message", "version 1 of the protocol, not 2"),
        (raw(COMPILE, bytes(5000)), "message", "the limit is 4096"),
        (message(99, {}), "message", "kind 99 is no request"),
        (message(ANSWER, 1), "message", "kind 4 is no request"),
        (raw(COMPILE, b""), "message", "MessagePack"),
        (raw(COMPILE, b"\x91" * 4000), "message", "MessagePack"),
        (raw(COMPILE, b"\xdd\xff\xff\xff\xff"), "message", "MessagePack"),
        (message(COMPILE, 5), "message", "expected a map, not an integer"),
        (message(COMPILE, {}), "message", "the key 'shader' is missing"),
        (request(numbered(1), dialcet="opengl"), "message", "did you mean 'dialect'?"),
        (request(numbered(1), passes=[]), "message", "no key 'passes'"),
        (request(numbered(1), profile={"preset": "toaster"}), "message", "profile: there is no profile"),
        (request({"arch": "maxwell", "stage": "pixel"}), "message", "shader.stage: expected one of vertex"),
        (
            request(vars(numbered(1)) | {"group_size": (1, "2", 3)}),
            "message",
            "shader.group_size.1: expected an",
        ),
        (request(numbered(1), runtime={"clip_planes": 256}), "message", "runtime: clip_planes is from 0"),
        (request(numbered(1), profile={"spirv_version": (1, 0)}), "message", "profile: spirv_version is"),
        (request(UNKNOWN) + message(ANSWER, -1), "message", "not an unsigned 32-bit word"),
        (request(UNKNOWN) + message(ANSWER, "7"), "message", "expected an integer"),
        (request(UNKNOWN) + message(HELLO, {}), "message", "waiting for its answer"),
        (request(replace(UNKNOWN, code=b"")) + message(ANSWER, b"ab"), "message", "2 bytes, and 32 were"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_server_outlives_a_bad_request(bad, blame, text, monkeypatch):
    monkeypatch.setattr(frames, "MAX_BODY", 4096)
    *_, (kind, error), good = talk(bad, request(numbered(1)))
    assert (kind, error["blame"]) == (ERROR, blame) and text in error["text"]
    assert output(good) == compiled(numbered(1))


def test_every_mutated_request_gets_one_reply():
    chance, body = (
        random.Random(1),
        pack({"shader": textured(), "profile": Profile(), "bindings": Bindings()}),
    )
    for _ in range(300):
        mutated = bytearray(body)
        mutated[chance.randrange(len(body))] = chance.randrange(256)
        replies = talk(raw(COMPILE, mutated), *[message(ANSWER, None)] * 3, message(HELLO, None))
        assert len(replies) == 5 and replies[-1][1]["protocol"] == 1


def test_a_client_may_leave_at_any_time():
    assert talk(request(numbered(1))[:-1], ends_cleanly=False) == []
    assert [kind for kind, _ in talk(request(UNKNOWN), ends_cleanly=False)] == [QUESTION]
    # The refusal does not wait for a body of 4 GiB.
    assert [kind for kind, _ in talk(struct.pack("<IHH", 2**32 - 1, 1, COMPILE), ends_cleanly=False)] == [
        ERROR
    ]


def test_the_command_serves_over_pipes(tmp_path):
    sent = request(refused()) + request(textured())
    done = subprocess.run([*SERVE, "--cache", tmp_path], input=sent, capture_output=True, check=True)
    (kind, error), good = parse(done.stdout)
    assert (kind, error["address"], output(good), done.stderr) == (ERROR, 8, compiled(textured()), b"")


def test_the_example_builds_and_runs(tmp_path):
    (tmp_path / "shaderlift.h").write_bytes(subprocess.check_output([*SERVE, "--header"]))
    flags = [
        "-Wall",
        "-Wextra",
        "-Wpedantic",
        "-Wconversion",
        "-Werror",
        f"-I{tmp_path}",
        EXAMPLES / "emulator.c",
    ]
    subprocess.run(["g++", "-std=c++11", "-fsyntax-only", "-xc++", *flags], check=True)
    program = tmp_path / "emulator"
    subprocess.run(["gcc", "-std=c99", "-D_POSIX_C_SOURCE=200809L", *flags, "-o", program], check=True)
    assert subprocess.check_output([program, *SERVE], text=True).splitlines() == [
        "failed: the environment has no program header at 0x9000",
        "SPIR-V with the magic number 07230203",
        "binding 1: a uint texture whose handle is at c[2][16]",
    ]
    for no_server in (tmp_path / "absent", "true"):
        done = subprocess.run([program, no_server], capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (1, "the server does not start\n")


def test_the_c_client_gives_the_bytes_of_compile(capsys):
    compare = runpy.run_path(str(EXAMPLES.parent / "tools" / "compare_client.py"))["main"]
    assert compare(["spirv", *map(os.fspath, EXAMPLES.glob("*.json"))]) == 0
    assert "(0 refused)" in capsys.readouterr().out


def test_a_file_with_inferred_state_can_be_sent_back():
    assume = {"c[0x2][0x10]": "2d,uint", "texture_bank": 2}
    ((_, loaded),) = talk(message(LOAD, {"source": textured().code, "assume": assume}))
    (shader,) = shaderlift.load(textured().code, assume=assume)
    assert output(*talk(request(loaded["shaders"][0]))) == compiled(shader)
    assert compiled(shader)[1].textures[0].number_type == "uint"
