"""Finds a Δ by name: built in, registered from Python, offered by another package, or fitted and saved."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

from ...model.address import check_name
from ...model.errors import ConflictError, NotFoundError
from ...model.requests import DeltaSettings
from .protocol import Delta

DeltaFactory: TypeAlias = Callable[[DeltaSettings], Delta[Any]]

ENTRY_POINT_GROUP = "subnom_db.deltas"
ALIASES = {"method1": "spectral", "method2": "matching"}
LEARNED_KIND, NETWORK_KIND = "learned Δ", "graph matching network"


class SavedModel(NamedTuple):
    name: str
    kind: str
    summary: str
    read: Callable[[], bytes]


class _Entry(NamedTuple):
    summary: str
    make: DeltaFactory


def _imported(target: str, *arguments: Any) -> Any:
    """Call MODULE:NAME of the engine. Modules are imported late, since most queries need one Δ."""
    module, name = target.split(":")
    return getattr(import_module(f"..{module}", __package__), name)(*arguments)


def _built_in(summary: str, target: str, *arguments: Any) -> _Entry:
    return _Entry(summary, partial(_imported, target, *arguments))


_BUILT_IN = {
    "default": _built_in("Every kind of evidence that applies, combined", "deltas.default:DefaultDelta"),
    "context": _built_in("How a block sits in its surroundings", "deltas.default:ContextDelta"),
    "spectral": _built_in(
        "Method 1 (also method1): embeddings, by a two-sample statistic",
        "deltas.spectral:SpectralDelta",
    ),
    "matching": _built_in("Method 2 (also method2): padded graph matching", "deltas.simple:MatchingDelta"),
    "blockmodel": _built_in("Fitted block models, whatever the sizes", "deltas.blockmodel:BlockModelDelta"),
    "signature": _built_in("A few statistics of the blocks' own edges", "deltas.simple:SignatureDelta"),
    "size": _built_in("The number of vertices, as a baseline", "deltas.simple:SizeDelta"),
}
_FOR_REDDIT = {
    name: _built_in(summary, "reddit.delta:RedditDelta", name)
    for name, summary in {
        "default": "Who writes there, and how they talk",
        "structure": "Reddit graphs only: how people talk, with no account names",
        "members": "Reddit graphs only: shared accounts",
    }.items()
}
_OPENERS = {LEARNED_KIND: "deltas.learned:open_learned", NETWORK_KIND: "reddit.network:open_network"}
_registered: dict[str, _Entry] = {}


def make_delta(
    name: str,
    settings: DeltaSettings | None = None,
    *,
    graph_kind: str = "graph",
    saved: Callable[[], Sequence[SavedModel]] = tuple,
) -> Delta[Any]:
    """The Δ called `name`, built for one query. `saved` is called only for a name that is not built in."""
    name = ALIASES.get(name, name)
    entries = _own(graph_kind)
    if name not in entries:
        entries = _entries(graph_kind, saved())
    if name not in entries:
        raise NotFoundError.among("Δ", name, [*entries, *ALIASES])
    return entries[name].make(settings or DeltaSettings())


def delta_summaries(graph_kind: str | None = "graph", saved: Sequence[SavedModel] = ()) -> dict[str, str]:
    """One line on each Δ for a kind of graph, or with None for any kind, without importing them."""
    entries = _entries(graph_kind or "reddit", saved) | ({} if graph_kind else _BUILT_IN)
    return {name: entry.summary for name, entry in entries.items()}


def is_delta(name: str) -> bool:
    """Whether the name is taken, other than by a saved model."""
    return name in ALIASES or name in delta_summaries(None)


def register_delta(name: str, factory: DeltaFactory) -> None:
    """Make a Δ of your own available in this process.

    Parameters
    ----------
    name
        What queries will give as their `delta`.
    factory
        Usually a class. It takes `DeltaSettings`, and gives an object with `describe` and `compare`.

    Examples
    --------
    >>> register_delta("my-size", lambda settings: make_delta("size", settings))
    >>> is_delta("my-size")
    True
    >>> del _registered["my-size"]
    """
    if name in _BUILT_IN | _FOR_REDDIT or name in ALIASES:
        raise ConflictError(f"{name!r} is a built-in Δ. Choose another name.")
    _registered[check_name("Δ", name)] = _Entry("Registered from Python", factory)


def unregister_delta(name: str) -> None:
    if _registered.pop(name, None) is None:
        raise NotFoundError.among("registered Δ", name, _registered)


def _own(graph_kind: str) -> dict[str, _Entry]:
    return _BUILT_IN | (_FOR_REDDIT if graph_kind == "reddit" else {}) | _registered


def _entries(graph_kind: str, saved: Sequence[SavedModel]) -> dict[str, _Entry]:
    from importlib.metadata import entry_points

    entries = _own(graph_kind)
    for point in entry_points(group=ENTRY_POINT_GROUP):
        entries.setdefault(point.name, _Entry(f"From {point.value}", partial(_offered, point)))
    for model in saved:
        if model.kind == LEARNED_KIND or (model.kind, graph_kind) == (NETWORK_KIND, "reddit"):
            entries.setdefault(model.name, _Entry(model.summary or model.kind, partial(_opened, model)))
    return entries


def _offered(point: Any, settings: DeltaSettings) -> Any:
    return point.load()(settings)


def _opened(model: SavedModel, settings: DeltaSettings) -> Any:
    return _imported(_OPENERS[model.kind], model.read(), settings)
