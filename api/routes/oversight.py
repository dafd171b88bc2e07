"""Who the caller is, and for admins: the audit log, usage and feedback."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from api.parameters import Cursor, Limit, TheCaller, TheService
from api.service import Service
from citeloop.access.caller import Caller
from citeloop.access.rules import canonical
from citeloop.access.rules_file import read_rules
from citeloop.errors import ForbiddenError
from citeloop.schemas import AuditEntry, DailyUsage, FeedbackEntry, Identity, Page

CallerName = Annotated[str | None, Query(max_length=512, description="Only this key or person.")]

router = APIRouter(prefix="/v1", tags=["Oversight"])


async def _groups(service: Service, caller: Caller) -> list[str]:
    rules = await service.in_thread(read_rules, service.settings)
    return rules.groups_of(caller.owner()) if rules else sorted(caller.groups)


def _is_admin(service: Service, caller: Caller, groups: list[str]) -> bool:
    """A service without keys has one caller, on its own machine."""
    admins = set(map(canonical, service.settings.admins))
    return not caller.key_name or not admins.isdisjoint(map(canonical, [caller.name, *groups]))


async def require_admin(service: TheService, caller: TheCaller) -> None:
    if not _is_admin(service, caller, await _groups(service, caller)):
        raise ForbiddenError(
            "Only an admin may do this. Use a key or a login that CITELOOP_ADMINS names.",
            code="admins_only",
        )


@router.get("/me")
async def read_identity(service: TheService, caller: TheCaller) -> Identity:
    """The caller's name, groups and rights."""
    groups = await _groups(service, caller)
    return Identity(
        name=caller.name,
        kind="person" if caller.is_person else "key" if caller.name else "anonymous",
        groups=groups,
        read_only=caller.read_only,
        admin=_is_admin(service, caller, groups),
        tokens_today=await service.jobs.oversight.tokens_today(caller),
        daily_token_limit=service.settings.daily_token_limit or None,
    )


@router.get("/audit", dependencies=[Depends(require_admin)])
async def list_audit_entries(
    service: TheService,
    caller: CallerName = None,
    path: Annotated[str | None, Query(max_length=4096, description="A file or folder.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[AuditEntry]:
    """Who asked, searched, read, uploaded or deleted what, newest first."""
    return await service.jobs.oversight.audit(caller, path, cursor, limit)


@router.get("/usage", dependencies=[Depends(require_admin)])
async def list_usage(
    service: TheService,
    days: Annotated[int, Query(ge=1, le=366, description="Today, and those before it.")] = 30,
    caller: CallerName = None,
) -> Page[DailyUsage]:
    """Questions and tokens, by caller and day."""
    return await service.jobs.oversight.usage(days, caller)


@router.get("/feedback", dependencies=[Depends(require_admin)])
async def list_feedback(
    service: TheService, cursor: Cursor = None, limit: Limit = 100
) -> Page[FeedbackEntry]:
    """What callers thought of their answers, newest first."""
    return await service.jobs.oversight.feedback(cursor, limit)
