"""What every request passes through before any route sees it."""

import asyncio

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .access import admit, check_owner
from .failures import Refusal, describe_failure
from .limits import BODY_SECONDS, MAX_REQUEST_BYTES
from .responses import failure_response

_MAX_BYTES_BEFORE_SIGN_IN = 32 * 2**10
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, a form would send `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        unread: list[Message] = []

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if scope["path"].startswith("/static/"):
                    headers["Cache-Control"] = "no-cache"
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await admit(request)
            if request.method == "PUT" and scope["path"].startswith("/api/uploads/"):
                # The route writes this body to disk as it comes, under a limit of its own.
                check_owner(request.state.person)
            else:
                unread.append({"type": "http.request", "body": await _read_body(request)})
            await self.app(scope, receive_again, send_with_headers)
        except ClientDisconnect:
            return
        except Exception as error:
            await failure_response(request, describe_failure(error))(scope, receive, send_with_headers)


async def _read_body(request: Request) -> bytes:
    limit = MAX_REQUEST_BYTES if hasattr(request.state, "person") else _MAX_BYTES_BEFORE_SIGN_IN
    too_large = Refusal(413, "over_limit", f"A request's body can have at most {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise Refusal(408, "too_slow", f"A request's body must arrive within {BODY_SECONDS} s.") from None
    return bytes(body)
