"""What depends on what. Every drop and replacement asks here what would go with it.

- A hierarchy or a cleaning run lies in its graph, a query in its scopes, and a verdict in its query.
- A query also draws on its examples, and on any cleaning run whose outliers it leaves out.
- A job draws on its query, graph or block, and a write-back on its query or run.

What lies in a thing goes with it. What draws on it was set up separately, so it goes only with `cascade`. A
replacement keeps the name, which is enough for all that draws on it except a standing query.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..model.address import GIVEN, Address
from ..model.errors import ConflictError
from ..model.records import QueryRecord
from ..model.text import counted, listed
from .drafts import retire
from .driver import Reader, Transaction
from .queries import list_queries, lock_queries

_NAMED = 5


@dataclass(frozen=True)
class Loss:
    """What goes with a graph, a hierarchy or a query. As text, it is a sentence that names all of it."""

    hierarchies: tuple[str, ...] = ()
    """The addresses of estimated hierarchies and cleaning runs."""
    queries: tuple[str, ...] = ()
    verdicts: Mapping[str, int] = field(default_factory=dict)
    """How many each of those queries has, if any."""
    drawing_queries: tuple[str, ...] = ()
    """Those of `queries` that lie elsewhere, and have their example or cleaning run here."""
    jobs: tuple[str, ...] = ()
    write_backs: tuple[str, ...] = ()
    keys: tuple[str, ...] = field(default=(), repr=False)
    """Of the stored parts."""

    @property
    def needs_cascade(self) -> bool:
        return bool(self.drawing_queries or self.jobs or self.write_backs)

    def __str__(self) -> str:
        parts = [
            _named(self.hierarchies, "hierarchy", "hierarchies"),
            _named(self.queries, "query", "queries"),
            counted(sum(self.verdicts.values()), "verdict") if self.verdicts else "",
            _named(self.jobs, "job", "jobs"),
            _named(self.write_backs, "write-back", "write-backs"),
        ]
        return listed(list(filter(None, parts))) if any(parts) else "nothing else"


def find_loss(
    transaction: Transaction, keys: Sequence[str], query_ids: Sequence[str] = (), *, replacing: bool
) -> Loss:
    """What depends on these parts and queries, however indirectly. The queries stay locked."""
    all_keys, ids, drawing = set(keys), set(query_ids), set[str]()
    others = [] if replacing else list_queries(transaction)
    while True:
        rows = lock_queries(transaction, sorted(all_keys), sorted(ids))
        # Candidates that were found for a query are a hierarchy, which other queries can use.
        found_keys = {key for row in rows for key in row["found_keys"]}
        places = {
            Address(*row) for row in transaction.read("removal/hierarchies", keys=[*all_keys, *found_keys])
        }
        ids |= {row["id"] for row in rows}
        new = {query.id for query in others if query.id not in ids and _draws_on(query, places)}
        if found_keys <= all_keys and not new:
            break
        all_keys, ids, drawing = all_keys | found_keys, ids | new, drawing | new
    jobs = [
        name
        for name, query, address in transaction.read("removal/jobs")
        if query in ids or (query is None and not replacing and Address.parse(address).at(()) in places)
    ]
    sources = ids | {place.hierarchy for place in places}
    return Loss(
        hierarchies=tuple(
            sorted(str(place) for place in places if place.hierarchy != GIVEN and place.found_by not in ids)
        ),
        queries=tuple(sorted(ids - set(query_ids))),
        verdicts={row["id"]: row["verdicts"] for row in rows if row["verdicts"]},
        drawing_queries=tuple(sorted(drawing)),
        jobs=tuple(jobs),
        write_backs=tuple(
            row["name"] for row in transaction.read("own/write_backs") if row["source"] in sources
        ),
        keys=tuple(sorted(all_keys)),
    )


def check_drop(loss: Loss, *, discard_verdicts: bool, cascade: bool) -> None:
    """Refuse to drop more than was asked for."""
    if loss.needs_cascade and not cascade:
        also = " and `discard_verdicts`" if loss.verdicts and not discard_verdicts else ""
        undone = " A write-back's values are then taken off your nodes." if loss.write_backs else ""
        raise ConflictError(
            f"That would also remove {loss}. Nothing was changed. Set `cascade`{also} to go ahead.{undone}"
        )
    _check_verdicts(loss, discard_verdicts)


def check_replacement(loss: Loss, *, discard_verdicts: bool) -> None:
    """Refuse a replacement that would lose verdicts unasked, or leave a job without its query."""
    if loss.jobs:
        raise ConflictError(
            f"That would remove the standing query of {_named(loss.jobs, 'job', 'jobs')}. "
            "Nothing was changed. Refresh the graph, which keeps its queries, or remove the job first."
        )
    _check_verdicts(loss, discard_verdicts)


def remove(transaction: Transaction, loss: Loss, query_ids: Sequence[str] = ()) -> None:
    """Remove what `find_loss` found for these queries. Write-backs stay, since the user's nodes hold them."""
    for job in loss.jobs:
        transaction.run("jobs/remove", name=job)
    transaction.run("queries/delete", ids=[*query_ids, *loss.queries])
    transaction.run("graphs/delete_hierarchies", keys=list(loss.keys))
    retire(transaction, loss.keys)


def check_model_unused(reader: Reader, name: str) -> None:
    """Refuse to remove a learned Δ that a standing query needs."""
    if jobs := [job for (job,) in reader.read("removal/jobs_with_delta", delta=name)]:
        raise ConflictError(f"{name!r} is the Δ of {_named(jobs, 'job', 'jobs')}. Remove that first.")


def _check_verdicts(loss: Loss, discard: bool) -> None:
    if loss.verdicts and not discard:
        counts = [f"{count} on query {query}" for query, count in loss.verdicts.items()]
        more = f" and more on {len(counts) - _NAMED} other queries" if counts[_NAMED:] else ""
        raise ConflictError(
            f"That would discard verdicts: {', '.join(counts[:_NAMED])}{more}. Nothing was changed. "
            "Export the queries to keep them, and set `discard_verdicts` to go ahead."
        )


def _draws_on(query: QueryRecord, places: set[Address]) -> bool:
    examples = (Address.parse(each.address).at(()) for each in query.examples if not each.stands_alone)
    runs = (query.settings.without_outliers or "").split(",")
    return not places.isdisjoint(examples) or any(place.hierarchy in runs for place in places)


def _named(names: Sequence[str], one: str, many: str) -> str:
    if len(names) < 2:
        return f"the {one} {names[0]}" if names else ""
    more = ", …" if names[_NAMED:] else ""
    return f"{counted(len(names), one, many)} ({', '.join(names[:_NAMED])}{more})"
