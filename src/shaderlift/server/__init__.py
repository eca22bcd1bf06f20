"""Compiles for another process. docs/serve.md describes the protocol, and shaderlift.h is its C client."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, BinaryIO, get_type_hints

import shaderlift
from shaderlift.containers.known_state import as_snapshot
from shaderlift.model import Profile, Shader, ShaderError
from shaderlift.model.packing import Misfit, Reader, read_fields, reader_of
from shaderlift.model.release import RELEASE
from shaderlift.server.frames import MAX_BODY, PROTOCOL, BadMessage, Channel, Closed, Kind
from shaderlift.server.questions import ClientEnvironment


def serve(source: BinaryIO, sink: BinaryIO, cache: shaderlift.Cache | None = None) -> bool:
    """Replies to each request until the streams close. Tells whether they did so between requests."""
    channel = Channel(source, sink)
    try:
        while True:
            try:
                channel.send(Kind.RESULT, _handle(channel, cache))
            except Exception as error:
                channel.send(Kind.ERROR, _error_reply(error))
    except Closed as closed:
        return closed.cleanly


def _handle(channel: Channel, cache: shaderlift.Cache | None) -> object:
    kind, request = channel.receive(between_requests=True)
    if kind == Kind.COMPILE:
        return _compile(read_fields(_COMPILE, ["shader"], request), channel, cache)
    if kind == Kind.LOAD:
        return _load(read_fields(_LOAD, ["source"], request))
    if kind == Kind.HELLO:
        return {"protocol": PROTOCOL, "release": RELEASE, "max_body": MAX_BODY}
    raise BadMessage(f"a message of kind {kind} is no request")


def _compile(options: dict[str, Any], channel: Channel, cache: shaderlift.Cache | None) -> object:
    shader = options.pop("shader")
    # Nobody else has this shader yet, and `replace` would take a third as long as a small compile.
    vars(shader)["environment"] = ClientEnvironment(shader.environment, channel)
    output = (cache.compile if cache else shaderlift.compile)(shader, **options)
    return {"code": output.code, "reflection": output.reflection, "bindings": options.get("bindings")}


def _load(options: dict[str, Any]) -> object:
    damaged: list[ShaderError] = []
    shaders = shaderlift.load(**options, on_error=damaged.append)
    return {"shaders": list(map(_in_public_form, shaders)), "errors": list(map(_error_reply, damaged))}


def _in_public_form(shader: Shader) -> Shader:
    inner: dict[str, Any] = {
        name: _in_public_form(each) for name, each in vars(shader).items() if isinstance(each, Shader)
    }
    return replace(shader, environment=as_snapshot(shader.environment), **inner)


def _error_reply(error: Exception) -> object:
    if isinstance(error, BadMessage | Misfit):
        blame, error = "message", ShaderError(str(error))
    elif isinstance(error, ShaderError):
        blame = "shader"
    else:
        blame, error = "server", ShaderError(f"internal error, please report it: {error!r}")
    place = {"address": error.address, "instruction": error.instruction}
    return {"blame": blame, "text": str(error), "message": error.message, **place}


def _read_profile(value: Any) -> Profile | None:
    """Its fields may be changes to a preset."""
    if value is None:
        return None
    changes = read_fields(_PROFILE, [], value)
    try:
        preset = Profile.preset(changes.pop("preset", "desktop"))
        return replace(preset, **changes) if changes else preset
    except ShaderError as error:
        raise Misfit(error.message) from None


def _parameters(function: Callable[..., object], **own: Reader | None) -> dict[str, Reader]:
    """A request's keys are the function's parameters, so a new option needs no change here."""
    hints = get_type_hints(function)
    hints.pop("return", None)
    readers = {name: reader_of(annotation) for name, annotation in hints.items() if name not in own}
    return readers | {name: reader for name, reader in own.items() if reader}


_PROFILE = _parameters(Profile, preset=reader_of(str))
_COMPILE = _parameters(shaderlift.compile, profile=_read_profile, passes=None)
_LOAD = _parameters(shaderlift.load, source=reader_of(str | bytes), on_error=None)
