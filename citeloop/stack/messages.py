"""What commands and their supervisor say to each other: one JSON object a line.

A command holds the stack for as long as its connection is open, so a command that is killed
lets go too. Its environment travels over that socket because it has secrets that must not
reach the disk.
"""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter


class Holder(BaseModel):
    command: str
    pid: int
    parts: list[str]
    # Held by `up`: `down` ends it, and other commands leave the syncing to it.
    lasting: bool = False


class HoldRequest(BaseModel):
    kind: Literal["hold"] = "hold"
    holder: Holder
    environment: dict[str, str]
    directory: str


class ControlRequest(BaseModel):
    kind: Literal["status", "down", "detach"]


class Process(BaseModel):
    name: str
    pid: int | None
    ready: bool
    restarts: int
    port: int | None
    needs: list[str]
    paused_because: str | None = None
    # What was mended in its files before it was started.
    repairs: list[str] = []


class StackState(BaseModel):
    kind: Literal["state"] = "state"
    supervisor_pid: int
    processes: list[Process]
    holders: list[Holder]


class Granted(BaseModel):
    kind: Literal["granted"] = "granted"
    exports: dict[str, str]
    # Settings that the command names and that the running parts do not have.
    ignored: list[str]
    repairs: list[str] = []


class Refused(BaseModel):
    kind: Literal["refused"] = "refused"
    code: str
    message: str


Request = HoldRequest | ControlRequest
# While a hold is being granted, and after it ends, the supervisor sends its state.
Reply = StackState | Granted | Refused

_REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="kind")])
_REPLY: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, Field(discriminator="kind")])


def encode(message: Request | Reply) -> bytes:
    # The standard library's JSON carries the lone surrogates of a non-UTF-8 path or variable.
    return json.dumps(message.model_dump()).encode() + b"\n"


def decode_request(line: bytes) -> Request:
    return _REQUEST.validate_python(json.loads(line))


def decode_reply(line: bytes) -> Reply:
    return _REPLY.validate_python(json.loads(line))
