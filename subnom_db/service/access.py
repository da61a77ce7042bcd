"""Who is asking, and from where."""

import re
from urllib.parse import unquote, urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from ..api.upkeep.tokens import session_holder, token_holder
from ..store.tokens import Person
from .failures import Refusal
from .settings import ServiceSettings

_OPEN_PATHS = ("/health", "/ready", "/sign-in", "/sign-out")


async def admit(request: Request) -> None:
    """Raise a Refusal, or note the person on the request. Every path needs a token unless it is listed."""
    settings: ServiceSettings = request.app.state.settings
    if not settings.answers_to(_hostname(request)):
        raise Refusal(
            403, "wrong_host", "The service does not answer to that name. Its operator can set a public URL."
        )
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    by_header = scheme.lower() == "bearer"
    path = request.scope["path"]
    is_open = path in _OPEN_PATHS or path.startswith("/static/")
    secret = bearer.strip() if by_header else request.cookies.get(cookie_name(request))
    if not secret and not is_open:
        raise Refusal(401, "token_required", "Sign in, or send the header `Authorization: Bearer TOKEN`.")
    if request.method not in ("GET", "HEAD") and not _from_here(request, settings, by_header):
        raise Refusal(
            403, "cross_site", "Changes must come from the service's own pages, or carry a bearer token."
        )
    if secret and not is_open:
        request.state.person = await (identify if by_header else _resume)(request, secret)
        _check_same_person(request)


def sign_in_link(url: str, token: str) -> str:
    return f"{url}/sign-in?{urlencode({'token': token})}"


async def identify(request: Request, token: str) -> Person:
    state = request.app.state
    person = await run_in_threadpool(token_holder, state.store, token, state.settings.start_up_tokens)
    if person is None:
        raise Refusal(401, "wrong_token", "That token is wrong, was revoked, or is from an earlier start.")
    return person


async def _resume(request: Request, session: str) -> Person:
    state = request.app.state
    person = await run_in_threadpool(session_holder, state.store, session, state.settings.start_up_tokens)
    if person is None:
        raise Refusal(401, "session_ended", "Your session has ended. Sign in again.")
    return person


def _check_same_person(request: Request) -> None:
    """All of a browser's tabs share one session, so a page says whose name it shows."""
    shown, now = request.headers.get("subnom-reviewer"), request.state.person.reviewer
    if shown is not None and unquote(shown) != now:
        raise Refusal(
            403,
            "other_person",
            f"This page is {unquote(shown)}’s, but {now} has since signed in on this browser. "
            "Nothing was saved. Sign in again, or reload the page.",
        )


def check_owner(person: Person) -> None:
    if person.role != "owner":
        raise Refusal(403, "owners_only", "Only an owner can do that, and you are signed in as a reviewer.")


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two services can run at once."""
    port = re.search(r":([0-9]+)$", request.headers.get("host", ""))
    return f"subnom-{port[1]}" if port else "subnom"


def check_cypher(settings: ServiceSettings, *statements: str | None) -> None:
    if not settings.allow_cypher and any(statement is not None for statement in statements):
        raise Refusal(403, "cypher_off", "This service takes no Cypher. Its operator can allow that.")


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
    return origin in (own, settings.public_url)
