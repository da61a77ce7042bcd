"""Errors whose message is meant for the user."""

from collections.abc import Iterable


class SubnomError(Exception):
    """The root of every error that subnom-db raises on purpose."""


class InputError(SubnomError, ValueError):
    """A file, argument or statement cannot be used as given."""


class LimitError(InputError):
    """Input is past one of the limits in `subnom_db.model.limits`."""


class NotFoundError(SubnomError, LookupError):
    """No graph, block, vertex, query or other named thing goes by that name."""

    @classmethod
    def among(cls, kind: str, name: str, known: Iterable[str], hint: str = "") -> "NotFoundError":
        """Say that `name` is unknown and offer the nearest of the `known` names."""
        from difflib import get_close_matches

        by_folded = {other.casefold(): other for other in known}
        folded = name.casefold()
        nearest = get_close_matches(folded, by_folded, n=3, cutoff=0.5)
        nearest += [other for other in by_folded if folded in other and other not in nearest][:3]
        if nearest:
            advice = f"Did you mean {', '.join(by_folded[other] for other in nearest)}?"
        elif 0 < len(by_folded) <= 12:
            advice = f"Choose from {', '.join(sorted(by_folded.values()))}."
        else:
            advice = hint
        return cls(f"There is no {kind} {name!r}. {advice}".rstrip())


class ConflictError(SubnomError):
    """The change would overwrite or discard something, and that was not asked for."""


class DatabaseError(SubnomError):
    """Neo4j refused the work or failed at it."""


class UnavailableError(DatabaseError):
    """Neo4j cannot be downloaded, started or reached."""


class MissingExtraError(SubnomError, ImportError):
    """A feature needs an optional dependency."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f"{feature} needs the {extra} extra. In a clone, run: pip install '.[{extra}]'")


class ChangedError(ConflictError):
    """What was being read was replaced or dropped meanwhile."""

    def __init__(self, message: str = "The graph was replaced or dropped meanwhile. Run this again.") -> None:
        super().__init__(message)
