"""Signing in and out. The cookie holds a session that the server can end, and never the token."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from ...api.upkeep.tokens import SESSION_LENGTH, end_session, start_session
from ..access import cookie_name, identify
from ..failures import Refusal
from .render import page

# A path on this service. A browser reads `//` and `/\` as the start of another site's address.
_OWN_PAGE = re.compile(r"/(?![/\\]|sign-)[!-~]*")

router = APIRouter()


@router.get("/sign-in")
async def sign_in_by_link(request: Request, token: str | None = None) -> Response:
    return page(request, "sign_in.html", failure=None) if token is None else await sign_in(request, token)


@router.post("/sign-in")
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/"
) -> Response:
    # People paste the whole link as often as the token.
    token = token.rpartition("token=")[2].strip()
    then = then if _OWN_PAGE.fullmatch(then) else "/"
    try:
        await identify(request, token)
    except Refusal as refusal:
        again = page(request, "sign_in.html", failure=refusal.failure, then=then)
        again.status_code = refusal.failure.status
        return again
    response = RedirectResponse(then, 303)
    secure = "https" in (request.scope["scheme"], (request.app.state.settings.public_url or "")[:5])
    await _end_session(request)
    session = await run_in_threadpool(start_session, request.app.state.store, token)
    seconds = int(SESSION_LENGTH.total_seconds())
    response.set_cookie(cookie_name(request), session, seconds, httponly=True, secure=secure)
    return response


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    await _end_session(request)
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(cookie_name(request), httponly=True)
    return response


async def _end_session(request: Request) -> None:
    await run_in_threadpool(
        end_session, request.app.state.store, request.cookies.get(cookie_name(request), "")
    )
