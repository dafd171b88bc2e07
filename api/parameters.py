"""The parameters that several routes take."""

from typing import Annotated

from fastapi import Depends, Path, Query
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import HTTPConnection

from api.own_jobs import OwnJobs
from api.service import Service
from citeloop.access.caller import Caller
from citeloop.errors import ForbiddenError
from citeloop.jobs.callbacks import check_callback_url
from citeloop.knowledge.view import KnowledgeView
from citeloop.schemas import CallbackUrl, Name, Owner

# The largest integer that JSON clients and Redis's Lua hold exactly.
LARGEST_NUMBER = 2**53 - 1


class _AnyText(PathConvertor):
    """Starlette's `path` stops at a line break, which an id or a file's name may hold."""

    regex = r"[\s\S]+"


register_url_convertor("text", _AnyText())


# FastAPI would hand a plain function to a thread, so these are coroutines.
async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


async def _caller(connection: HTTPConnection) -> Caller:
    caller: Caller = connection.user
    return caller


async def _writer(connection: HTTPConnection) -> Caller:
    if connection.user.read_only:
        raise ForbiddenError(
            "This key is read-only, so it cannot change or index documents. Use another key.",
            code="read_only_key",
        )
    return await _caller(connection)


async def _owner(
    connection: HTTPConnection,
    user: Annotated[Name | None, Query(description="The `user` of the queries.")] = None,
) -> Owner:
    return (await _caller(connection)).owner(user)


async def _view(connection: HTTPConnection) -> KnowledgeView:
    return (await _service(connection)).knowledge.view((await _caller(connection)).owner())


async def _own_jobs(connection: HTTPConnection) -> OwnJobs:
    return OwnJobs(await _service(connection), await _caller(connection))


async def _callback(
    connection: HTTPConnection, callback_url: Annotated[CallbackUrl | None, Query()] = None
) -> str | None:
    """Refused before the document is changed."""
    if callback_url:
        check_callback_url(callback_url, (await _service(connection)).settings)
    return callback_url


TheCallback = Annotated[str | None, Depends(_callback)]
TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]
TheWriter = Annotated[Caller, Depends(_writer)]
TheJobs = Annotated[OwnJobs, Depends(_own_jobs)]
TheOwner = Annotated[Owner, Depends(_owner)]
TheView = Annotated[KnowledgeView, Depends(_view)]
Cursor = Annotated[str | None, Query(max_length=8192, description="The last page's `next`.")]
DocumentPath = Annotated[str, Path(max_length=4000, pattern=r"\S")]
Limit = Annotated[int, Query(ge=1, le=1000)]
