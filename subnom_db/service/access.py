"""Who is asking, and from where."""

import re
import secrets
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from ..api.upkeep.tokens import reviewer_of
from .failures import Refusal
from .settings import ServiceSettings

_OPEN_PATHS = ("/health", "/ready", "/sign-in", "/sign-out")


async def admit(request: Request) -> None:
    """Raise a Refusal, or note the reviewer on the request. Every path needs a token unless it is listed."""
    settings: ServiceSettings = request.app.state.settings
    if not settings.answers_to(_hostname(request)):
        raise Refusal(
            403, "wrong_host", "The service does not answer to that name. Start it with --public-url."
        )
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    by_header = scheme.lower() == "bearer"
    path = request.scope["path"]
    is_open = path in _OPEN_PATHS or path.startswith("/static/")
    token = bearer.strip() if by_header else request.cookies.get(cookie_name(request))
    if not token and not is_open:
        raise Refusal(401, "token_required", "Sign in, or send the header `Authorization: Bearer TOKEN`.")
    if request.method not in ("GET", "HEAD") and not _from_here(request, settings, by_header):
        raise Refusal(
            403, "cross_site", "Changes must come from the service's own pages, or carry a bearer token."
        )
    if token and not is_open:
        request.state.reviewer = await identify(request, token)


async def identify(request: Request, token: str) -> str:
    settings: ServiceSettings = request.app.state.settings
    if secrets.compare_digest(token.encode(errors="replace"), settings.token.encode()):
        return settings.reviewer
    reviewer = await run_in_threadpool(reviewer_of, request.app.state.store, token)
    if reviewer is None:
        raise Refusal(401, "wrong_token", "That token is wrong, was revoked, or is from an earlier start.")
    return reviewer


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two services can run at once."""
    port = re.search(r":([0-9]+)$", request.headers.get("host", ""))
    return f"subnom-{port[1]}" if port else "subnom"


def check_cypher(settings: ServiceSettings, *statements: str | None) -> None:
    if not settings.allow_cypher and any(statement is not None for statement in statements):
        raise Refusal(
            403, "cypher_off", "This service takes no Cypher. Its operator can pass --allow-cypher."
        )


def _hostname(request: Request) -> str:
    try:
        return urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _from_here(request: Request, settings: ServiceSettings, by_header: bool) -> bool:
    """A browser names the origin of every write. Another port of this machine is another origin."""
    origin = request.headers.get("origin")
    if origin is None:
        return by_header
    own = f"{request.scope['scheme']}://{request.headers.get('host')}"
    return origin in (own, settings.public_url and settings.public_url.rstrip("/"))
