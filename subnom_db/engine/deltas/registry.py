"""Finds a Δ by name: built in, registered from Python, or offered by another package."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeAlias

from ...model.address import check_name
from ...model.errors import ConflictError, NotFoundError
from .protocol import Delta, DeltaSettings

DeltaFactory: TypeAlias = Callable[[DeltaSettings], Delta[Any]]

ENTRY_POINT_GROUP = "subnom_db.deltas"
ALIASES = {"method1": "spectral", "method2": "matching"}
REDDIT_ONLY = {
    "structure": "Reddit graphs only: how people talk, with no account names",
    "members": "Reddit graphs only: shared accounts",
}

# Each lives in the module of its name, which is imported only when asked for.
_BUILT_IN = {
    "default": ("DefaultDelta", "The surroundings as far as they tell anything, then the blocks' own edges"),
    "context": ("ContextDelta", "How a block sits in its surroundings"),
    "spectral": ("SpectralDelta", "Method 1 (also method1): embedding and a kernel two-sample statistic"),
    "matching": ("MatchingDelta", "Method 2 (also method2): padded graph matching"),
    "blockmodel": ("BlockModelDelta", "Fitted block models, whatever the sizes"),
    "signature": ("SignatureDelta", "A few statistics of the blocks' own edges"),
    "size": ("SizeDelta", "The number of vertices, as a baseline"),
}
_registered: dict[str, DeltaFactory] = {}


def make_delta(name: str, settings: DeltaSettings | None = None) -> Delta[Any]:
    """The Δ called `name`, built for one query."""
    return _factory(ALIASES.get(name, name))(settings or DeltaSettings())


def delta_names(*, aliases: bool = False) -> list[str]:
    """Every name that `make_delta` takes, the built-in ones first."""
    return list(dict.fromkeys([*_BUILT_IN, *(ALIASES if aliases else ()), *_registered, *_offered()]))


def delta_summary(name: str) -> str:
    """One line on a Δ, without importing it."""
    if name in _BUILT_IN:
        return _BUILT_IN[name][1]
    return "Registered from Python" if name in _registered else f"From {_offered()[name].value}"


def is_delta(name: str) -> bool:
    """Whether `make_delta` takes `name`. Quick for a built-in one."""
    return name in _BUILT_IN or name in ALIASES or name in _registered or name in _offered()


def register_delta(name: str, factory: DeltaFactory) -> None:
    """Make `factory`, usually a Δ class, available as `name` in this process."""
    if name in _BUILT_IN or name in ALIASES or name in REDDIT_ONLY:
        raise ConflictError(f"{name!r} is a built-in Δ. Choose another name.")
    _registered[check_name("Δ", name)] = factory


def unregister_delta(name: str) -> None:
    if _registered.pop(name, None) is None:
        raise NotFoundError.among("registered Δ", name, _registered)


def _factory(name: str) -> DeltaFactory:
    factory: DeltaFactory
    if name in _BUILT_IN:
        factory = getattr(import_module(f".{name}", __package__), _BUILT_IN[name][0])
    elif name in _registered:
        factory = _registered[name]
    elif name in (offered := _offered()):
        factory = offered[name].load()
    else:
        raise NotFoundError.among("Δ", name, delta_names(aliases=True))
    return factory


def _offered() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}
