"""What each question can be asked with.

A setting is described once, as a field of `QuerySettings`. A question's request names the settings that it
takes. Python's keywords, the command's options and the fields of the HTTP body are all made from these.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from inspect import Parameter, signature
from os import PathLike
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict, TypeVar, get_args

from .limits import MAX_HIERARCHY_DEPTH, MAX_NOMINATIONS

Value = TypeVar("Value")
Function = TypeVar("Function", bound=Callable[..., Any])

KnownPairs: TypeAlias = Mapping[Any, Any] | Iterable[tuple[Any, Any]] | str | PathLike[str]
"""Pairs of vertex ids, or the path of a table of them."""


class Setting(NamedTuple):
    """What the command line and the service need to know to offer a setting."""

    name: str
    type: Any
    default: Any
    help: str
    metavar: str | None = None
    flag: str | None = None
    """Its option, where that is not its name with dashes."""
    bounds: tuple[float, float | None] | None = None
    """The least and any greatest value of a number."""
    is_cypher: bool = False
    """A service runs such text only if its operator allows it."""


def described(default: Value, help: str, **details: Any) -> Value:
    """A field of a record of settings, with the other fields of its `Setting`."""
    return field(default=default, metadata={"help": help, **details})


_SETTINGS: dict[str, Setting] = {}


def offered(record: type[Value]) -> type[Value]:
    """Let requests name the described fields of this dataclass."""
    for each in fields(record):  # type: ignore[arg-type]
        if each.metadata:
            _SETTINGS[each.name] = Setting(each.name, each.type, each.default, **each.metadata)
    return record


@dataclass(frozen=True)
class DeltaSettings:
    """The settings that reach the engine. Every Δ is built from one of these."""

    seed: int = described(0, "Fixes whatever is random.", bounds=(0, 2**32 - 1))
    features: tuple[str, ...] = described((), "Properties to compare.", metavar="COL,COL")
    use_coordinates: bool = described(True, "Use coordinates where present.", flag="--coords/--no-coords")
    exhaustive: bool = described(False, "Compare every candidate in full, however many there are.")
    known: tuple[tuple[str, str], ...] = described(
        (), "Pairs of vertex ids that are known to correspond, the example's first.", metavar="FILE"
    )
    key: str | None = described(
        None, "The property, or id, that names the same vertex in both graphs.", metavar="COL"
    )


@offered
@dataclass(frozen=True, kw_only=True)
class QuerySettings(DeltaSettings):
    """Everything about a query but its examples and scope. It is stored with the query."""

    delta: str = described("default", "The Δ to use.", metavar="NAME")
    top: int = described(100, "How many rows to return.", bounds=(1, MAX_NOMINATIONS))
    level: int | Literal["all"] = described(
        1,
        "Rank the blocks this many levels under the scope.",
        metavar="N|all",
        bounds=(1, MAX_HIERARCHY_DEPTH),
    )
    where: str | None = described(
        None, "Cypher on a stored block b, or else on each vertex v.", metavar="PREDICATE", is_cypher=True
    )
    vertices: bool = described(False, "Rank vertices instead of blocks.")
    grow: bool = described(False, "Search for candidates, as in a scope with no blocks.")
    exact: bool = described(False, "List each set of vertices that holds the example, and no others.")
    induced: bool = described(False, "Like exact, but with no further edges among the vertices.")
    candidates: str | None = described(
        None, "Read-only Cypher, each of whose rows is a candidate.", metavar="CYPHER", is_cypher=True
    )
    fix: tuple[str, ...] = described(
        (), "A vertex of the example that every result must hold. Repeat it for several.", metavar="ID"
    )
    without_outliers: str | None = described(
        None, "Leave out the outliers of a cleaning run, or of the latest.", metavar="RUN"
    )


class _Request(TypedDict, total=False):
    features: Sequence[str]
    without_outliers: str | None
    seed: int


class NominateRequest(_Request, total=False):
    """What else is like this, and where does it occur?"""

    delta: str
    top: int
    level: int | Literal["all"]
    where: str | None
    vertices: bool
    grow: bool
    exact: bool
    induced: bool
    candidates: str | None
    fix: Sequence[str]
    use_coordinates: bool
    exhaustive: bool
    key: str | None
    known: KnownPairs


class OccurrencesRequest(TypedDict, total=False):
    """Where, and how often, does this occur exactly?"""

    induced: bool
    where: str | None
    without_outliers: str | None


class ExpandRequest(_Request, total=False):
    """Who else belongs with these?"""

    top: int
    where: str | None


class AlignRequest(_Request, total=False):
    """Which vertex is which?"""

    known: KnownPairs


class TrackRequest(TypedDict, total=False):
    """Where did they go?"""

    delta: str


def settings_of(request: type) -> list[Setting]:
    """The settings that a request takes.

    >>> [setting.name for setting in settings_of(AlignRequest)]
    ['features', 'without_outliers', 'seed', 'known']
    """
    return [_SETTINGS[name] for name in request.__annotations__]


def cypher_in(settings: QuerySettings) -> list[str]:
    """The user's own Cypher that a query with these settings would run."""
    texts = (getattr(settings, name) for name, setting in _SETTINGS.items() if setting.is_cypher)
    return [text for text in texts if text is not None]


def with_keywords(function: Function) -> Function:
    """Spell out a function's `**settings: Unpack[Request]` in its signature and in its docstring.

    Type checkers and editors read the request itself. This does the same for `help` and for notebooks.
    """
    *named, packed = signature(function).parameters.values()
    (request,) = get_args(packed.annotation)
    settings = settings_of(request)
    keywords = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=request.__annotations__[name])
        for name, _, default, *_ in settings
    ]
    function.__signature__ = signature(function).replace(parameters=[*named, *keywords])  # type: ignore[attr-defined]
    lines = "".join(f"    {each.name}\n        {each.help}\n" for each in settings)
    function.__doc__ = (function.__doc__ or "").replace(f"    **{packed.name}\n", lines)
    return function
