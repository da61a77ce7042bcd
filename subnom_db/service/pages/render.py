"""Fills in templates. Everything is escaped, and nothing in them is marked safe."""

from datetime import datetime
from typing import Annotated, Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo, available_timezones

from fastapi import Query
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from ...model.address import Address
from ...model.text import counted
from ...model.ties import amount_in_words
from ..limits import MAX_OFFSET
from ..schedule import in_words
from . import wording
from .naming import is_found

# How many exact occurrences a page asks to have stored. The rest are counted, and can be downloaded.
_OCCURRENCES_LISTED = 1_000

Skip = Annotated[int, Query(ge=0, le=MAX_OFFSET)]


def page(request: Request, template: str, /, **values: Any) -> HTMLResponse:
    person = getattr(request.state, "person", None)
    known = {"reviewer": person and person.reviewer, "is_owner": person and person.role == "owner"}
    naming = values.get("names")
    words = {"w": naming.words if naming else wording.WORDS}
    preparing = request.app.state.preparation.under_way
    return HTMLResponse(render(template, request=request, preparing=preparing, **known, **(words | values)))


def render(template: str, /, **values: Any) -> str:
    return _templates.get_template(template).render(values)


def link(path: str, /, **parameters: Any) -> str:
    given = {name: value for name, value in parameters.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def percent(probability: float) -> str:
    """Never 0% or 100%, since nothing here is certain."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"


def likelihood(probability: float) -> str:
    bands = ((0.9, "Very likely"), (0.6, "Likely"), (0.25, "Possible"), (0.05, "Unlikely"))
    return next((words for least, words in bands if probability >= least), "Very unlikely")


_templates = Environment(
    loader=PackageLoader("subnom_db.service"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {
    "block_address": lambda graph, *path: str(Address(graph, path=path)),
    "is_found": is_found,
    "judgement": wording.judgement,
    "link": link,
    "listed_at_first": _OCCURRENCES_LISTED,
    "time_zones": lambda: sorted(available_timezones()),
    "underneath": wording.underneath,
    "words_for": wording.words_for,
}
_templates.filters |= {
    "amount": amount_in_words,
    "block_name": wording.block_name,
    "block_place": wording.block_place,
    "place_name": wording.place_name,
    "counted": counted,
    "graph_address": lambda name: str(Address(name)),
    "graph_name": lambda address: Address.parse(address).graph,
    "zip": zip,
    "likelihood": likelihood,
    "percent": percent,
    "schedule": in_words,
    "shown": lambda value: amount_in_words(value).replace(",", "") if isinstance(value, float) else value,
    "zoned": lambda time, zone: (
        f"{datetime.fromisoformat(time).astimezone(ZoneInfo(zone)):%a %d %b %Y, %H:%M}"
    ),
    "utc": lambda time: f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M} UTC",
}
