"""Fail each write transaction of each operation in turn, on a real server."""

import itertools
import os
from contextlib import suppress

import pytest

from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.jobs.clean import clean, runs
from subnom_db.api.loading.partition import partition
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate
from subnom_db.api.review.verdicts import verdict, verdicts
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.errors import DatabaseError
from subnom_db.store.connection import Store
from subnom_db.store.drafts import sweep
from subnom_db.store.graphs import list_graphs

OLD, NEW = mirrored_brain(2), mirrored_brain(2, seed=1)

OPERATIONS = {
    "load": lambda store, g, query: save_graph(store, g + "new", *NEW),
    "replace": lambda store, g, query: save_graph(store, g, *NEW, replace=True),
    "partition": lambda store, g, query: partition(store, g, "estimated"),
    "nominate": lambda store, g, query: nominate(store, f"{g}:left/region_02", f"{g}:right"),
    "grow": lambda store, g, query: nominate(store, f"{g}:left/region_02", f"{g}:right", grow=True),
    "verdict": lambda store, g, query: verdict(store, query.id, query.nominations[0].block, "no"),
    "clean": lambda store, g, query: clean(store, g, communities=2, outliers=0.1),
    "drop": lambda store, g, query: dropping.drop(store, g),
}


class FailingStore(Store):
    """Fails its n-th write transaction just before the commit, and every one after it, like a crash."""

    def __init__(self, endpoint, failing):
        super().__init__(lambda: endpoint)
        self.writes_left = failing

    def transact(self, work, **options):
        def failing_work(transaction):
            result = work(transaction)
            self.writes_left -= 1
            if self.writes_left < 0:
                raise DatabaseError("injected")
            return result

        return super().transact(failing_work, **options)


def visible(store, name):
    """Everything a user can see of the two graphs, less the names that are random."""
    state = []
    for graph in [*list_graphs(store, name), *list_graphs(store, name + "new")]:
        blocks = [catalog.blocks(store, f"{graph.name}@{h}", members=True) for h in graph.hierarchies]
        queries = [
            (
                [(n.rank, n.delta, n.answer) for n in catalog.show(store, q.id).nominations],
                len(verdicts(store, q.id)),
            )
            for q in catalog.queries(store, graph.name)
        ]
        members = sorted(block.members for hierarchy in blocks for block in hierarchy)
        state.append((graph.fingerprint, members, queries, len(runs(store, graph.name))))
    return state


def fresh(store, name):
    save_graph(store, name, *OLD)
    return nominate(store, f"{name}:left/region_01", f"{name}:right")


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_failure_leaves_the_old_state_or_the_new(store, cypher, name, operation):
    act = OPERATIONS[operation]
    act(store, name + "0", fresh(store, name + "0"))
    new = visible(store, name + "0")
    query = fresh(store, name)
    old = visible(store, name)
    assert old != new

    for failing in itertools.count():
        with FailingStore(store.endpoint, failing) as broken, suppress(DatabaseError):
            act(broken, name, query)
        if (state := visible(store, name)) != old:
            break
        assert broken.writes_left < 0
        # Stands in for the end of the process, which is what marks a crashed writer's draft as left over.
        cypher("MATCH (d:SubnomDraft {pid: $pid}) SET d.retired = true", pid=os.getpid())
        sweep(store)
    assert state == new and failing > 0


def test_a_transaction_over_the_memory_limit_is_run_once(store):
    tries = []

    def hoard(transaction):
        tries.append(1)
        transaction._transaction.run(
            "WITH reduce(text = 'x', n IN range(1, 20) | text + text) AS mebibyte "
            "UNWIND range(1, 100000) AS n RETURN size(collect(mebibyte))"
        ).consume()

    with pytest.raises(DatabaseError, match="too little memory"):
        store.transact(hoard, idempotent=True)
    assert len(tries) == 1
