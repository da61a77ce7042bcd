"""Fills in templates. Everything is escaped, and nothing in them is marked safe."""

from datetime import datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Query
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from ...model.address import Address
from ...model.text import counted
from ..limits import MAX_OFFSET

Skip = Annotated[int, Query(ge=0, le=MAX_OFFSET)]


def page(request: Request, template: str, /, **values: Any) -> HTMLResponse:
    reviewer = getattr(request.state, "reviewer", None)
    return HTMLResponse(render(template, request=request, reviewer=reviewer, **values))


def render(template: str, /, **values: Any) -> str:
    return _templates.get_template(template).render(values)


def link(path: str, /, **parameters: Any) -> str:
    given = {name: value for name, value in parameters.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def block_name(address: str) -> str:
    """The last name of an address. An example given as vertices has a label instead, which stays whole."""
    parsed = _parsed(address)
    if parsed is None or not parsed.path:
        return address
    return f"Block {parsed.path[-1]}" if parsed.path[-1].isdigit() else parsed.path[-1]


def block_place(address: str) -> str:
    parsed = _parsed(address)
    return str(parsed.at(parsed.path[:-1])) if parsed and parsed.path else ""


def percent(probability: float) -> str:
    """Never 0% or 100%, since nothing here is certain."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"


def likelihood(probability: float) -> str:
    bands = ((0.9, "Very likely"), (0.6, "Likely"), (0.25, "Possible"), (0.05, "Unlikely"))
    return next((words for least, words in bands if probability >= least), "Very unlikely")


def _parsed(address: str) -> Address | None:
    try:
        return Address.parse(address)
    except ValueError:
        return None


_templates = Environment(
    loader=PackageLoader("subnom_db.service"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"link": link, "block_address": lambda graph, *path: str(Address(graph, path=path))}
_templates.filters |= {
    "block_name": block_name,
    "block_place": block_place,
    "counted": counted,
    "graph_address": lambda name: str(Address(name)),
    "likelihood": likelihood,
    "percent": percent,
    "shown": lambda value: f"{value:.4g}" if isinstance(value, float) else value,
    "utc": lambda time: f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M} UTC",
}
