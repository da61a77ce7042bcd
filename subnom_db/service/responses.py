"""JSON for programs and HTML for people."""

from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from .failures import Failure
from .pages.render import page


class Json(JSONResponse):
    """Sends NaN as null, where the standard library would raise."""

    def render(self, content: Any) -> bytes:
        return msgspec.json.encode(content)


def failure_response(
    request: Request, failure: Failure, headers: Mapping[str, str] | None = None
) -> Response:
    response: Response
    path = request.scope["path"]
    followed_a_link = path.startswith("/api/downloads/") and "text/html" in request.headers.get("accept", "")
    if path.startswith(("/api/", "/openapi.json")) and not followed_a_link:
        response = Json(failure, failure.status)
    else:
        template = "sign_in.html" if failure.status == 401 else "failure.html"
        response = page(request, template, failure=failure)
        response.status_code = failure.status
    response.headers.update(headers or {})
    if failure.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif failure.status in (429, 503):
        response.headers["Retry-After"] = "2"
    return response
