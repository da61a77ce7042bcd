"""What is new to a person since they last looked."""

from collections.abc import Iterable, Mapping

from ...store.connection import Store
from ...store.tokens import read_visits, write_visit


def visit(
    store: Store, reviewer: str, subject: str, shown: Iterable[str], *, again: bool = False
) -> set[str]:
    """Note that `reviewer` is shown these things about `subject`, and return those that are new to them.

    With `again`, their last visit goes on, so what was new then still is.
    """
    shown = set(shown)
    return shown - set(write_visit(store, reviewer, subject, sorted(shown), again=again))


def unseen(store: Store, reviewer: str, things: Mapping[str, Iterable[str]]) -> dict[str, set[str]]:
    """For each subject, which of its `things` a visit would find new."""
    seen = read_visits(store, reviewer)
    return {subject: set(each) - set(seen.get(subject, ())) for subject, each in things.items()}
