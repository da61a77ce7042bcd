"""What is new to a person. A thing stays new until they open it or dismiss it."""

from collections.abc import Iterable, Mapping

from ...store.connection import Store
from ...store.tokens import read_visits, write_visit


def mark_seen(store: Store, reviewer: str, subject: str, things: Iterable[str]) -> None:
    write_visit(store, reviewer, subject, sorted(set(things)))


def unseen(store: Store, reviewer: str, things: Mapping[str, Iterable[str]]) -> dict[str, set[str]]:
    """For each subject, which of its `things` are new to `reviewer`."""
    seen = read_visits(store, reviewer)
    return {subject: set(each) - set(seen.get(subject, ())) for subject, each in things.items()}
