"""Stored graphs without the outliers that cleaning runs found in them."""

from collections.abc import Iterable

from ...model.errors import InputError, NotFoundError
from ...model.runs import RunRecord
from ...store.connection import Store
from ...store.graphs import find_graph
from ...store.runs import find_run, list_runs, read_outliers
from .stored import StoredSources

LATEST = "latest"


def cleaned_sources(
    store: Store, graphs: Iterable[str], runs: str | None
) -> tuple[StoredSources, str | None]:
    """The sources, and the ids of the runs. `runs` is "latest", or ids with commas between them."""
    if runs is None:
        return StoredSources(store), None
    names = list(dict.fromkeys(graphs))
    if runs == LATEST:
        records = [_latest(store, name) for name in names]
    else:
        records = [find_run(store, run.strip()) for run in runs.split(",")]
    for record in records:
        if record.graph not in names:
            raise InputError(f"Run {record.id} cleaned {record.address}, and says nothing about {names[0]}.")
    if len({record.graph for record in records}) < len(records):
        raise InputError("Give at most one cleaning run for each graph.")
    left_out = {record.graph: read_outliers(store, record) for record in records}
    return StoredSources(store, left_out), ",".join(record.id for record in records)


def _latest(store: Store, graph: str) -> RunRecord:
    key = find_graph(store, graph).key
    for record in list_runs(store, graph):
        if record.graph_key == key:
            return record
    raise NotFoundError(f"{graph} has no cleaning run yet. Clean it first.")
