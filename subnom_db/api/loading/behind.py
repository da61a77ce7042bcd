"""Tell when a graph is behind its source."""

from collections.abc import Sequence
from dataclasses import replace

from ...model.errors import ChangedError, DatabaseError, InputError
from ...model.origin import CypherOrigin, FileOrigin
from ...model.progress import log
from ...model.results import QueryResult
from ...store.connection import Store
from ...store.graphs import find_origin
from ...store.own import count_labelled
from .origin import files_changed

# In nodes and relationships. Reading this much again adds no noticeable time to a query.
_COMPARED_IN_FULL = 20_000
_SCANNED_PER_READ = 20


def is_behind(store: Store, name: str) -> bool:
    """Whether a graph's source is seen to have changed since it was loaded or refreshed.

    Files are compared by their contents. Data in Neo4j is compared in full for a small graph, and otherwise
    by the number of nodes and relationships of each label; `refresh(name, dry_run=True)` compares it all.

    Parameters
    ----------
    name
        A stored graph.

    Returns
    -------
    bool
        False too for a graph that has no source to compare with.

    Examples
    --------
    >>> db.is_behind("demo-brain")
    False
    """
    origin = find_origin(store, name)
    if isinstance(origin, FileOrigin):
        return files_changed(origin)
    if not isinstance(origin, CypherOrigin) or not origin.repeatable:
        return False
    connection = store.connection_to(origin.server)
    counts = count_labelled(connection, origin)
    # With no labels chosen every node is scanned, and the user's own Cypher can take any time.
    scanned = 0 if origin.labels else connection.read("own/count_all")[0]["nodes"] // _SCANNED_PER_READ
    if origin.edges or origin.nodes or scanned + sum(map(sum, counts.values())) > _COMPARED_IN_FULL:
        return counts != origin.counts
    from .refresh import refresh

    try:
        return refresh(store, name, dry_run=True).changed
    except InputError:
        return True
    except (ChangedError, DatabaseError) as error:
        log.debug("Cannot compare %s with its source: %s", name, error)
        return counts != origin.counts


def noting_if_behind(store: Store, results: Sequence[QueryResult]) -> list[QueryResult]:
    """The results of one call, each with a note on any graph of theirs that is behind its source."""
    names = dict.fromkeys(name for result in results for name in result.query.graphs)
    notes = []
    for name in names:
        try:
            notes += [f"{name} is behind its source, which has changed. Refresh it."] * is_behind(store, name)
        except (InputError, DatabaseError) as error:
            # The graph is stored, so a query needs no source.
            notes.append(f"{name} could not be compared with its source. {error}")
    return [replace(each, query=replace(each.query, notes=(*each.query.notes, *notes))) for each in results]
