"""A drop or a replacement names what depends on it, and leaves nothing broken behind."""

import networkx as nx
import pytest

from subnom_db.api.catalog.dropping import dependents, drop
from subnom_db.api.catalog.listing import queries
from subnom_db.api.jobs.clean import clean
from subnom_db.api.jobs.runner import add_job, jobs, run_jobs
from subnom_db.api.loading.files import load_graph
from subnom_db.api.query.nominate import expand, nominate
from subnom_db.api.review.verdicts import verdict
from subnom_db.model.errors import ConflictError

CLUB = nx.karate_club_graph()


def job_names(store, start):
    return [job.name for job in jobs(store) if job.name.startswith(start)]


def test_a_job_goes_with_its_query_or_graph_and_only_when_asked(subnom, store, name):
    load_graph(store, name, CLUB)
    query = expand(store, {0, 1, 3}, name).id
    add_job(store, f"{name}-ask", query=query)
    add_job(store, f"{name}-clean", name)
    assert f"the job {name}-ask" in subnom("drop", query, "--dry-run").stdout
    refused = " ".join(subnom("drop", name, expect=1).stderr.split())
    assert all(word in refused for word in (query, f"{name}-ask", f"{name}-clean", "--cascade"))
    with pytest.raises(ConflictError, match=f"{name}-ask.*Refresh"):
        load_graph(store, name, CLUB, replace=True)
    assert len(job_names(store, name)) == 2 and len(queries(store, name)) == 1

    assert f"{name}-ask" in subnom("drop", query, "--cascade").stderr
    load_graph(store, name, CLUB, replace=True)
    assert [run.status for run in run_jobs(store, job_names(store, name), even_if_early=True)] == [
        "succeeded"
    ]
    assert drop(store, name, cascade=True).jobs == (f"{name}-clean",) and job_names(store, name) == []


def test_queries_elsewhere_depend_on_their_examples_graph(store, brain, name):
    other = f"{name}-other"
    load_graph(store, other, nx.path_graph(6))
    query = nominate(store, other, f"{brain}:right")
    verdict(store, query.id, query[0].block, "no", block=True)
    add_job(store, name, query=query.id)
    loss = dependents(store, other)
    assert (loss.drawing_queries, loss.verdicts, loss.jobs) == ((query.id,), {query.id: 1}, (name,))
    with pytest.raises(ConflictError, match="`cascade` and `discard_verdicts`"):
        drop(store, other)
    with pytest.raises(ConflictError, match="discard verdicts"):
        drop(store, other, cascade=True)
    drop(store, other, cascade=True, discard_verdicts=True)
    assert queries(store, brain) == [] and job_names(store, name) == []


def test_a_query_depends_on_the_cleaning_whose_outliers_it_leaves_out(store, name):
    load_graph(store, name, CLUB)
    run = clean(store, name).run
    query = expand(store, {0, 1, 3}, name, without_outliers=run.id).id
    assert dependents(store, run.hierarchy).drawing_queries == (query,)
    whole = dependents(store, name)
    assert (whole.hierarchies, whole.queries, whole.needs_cascade) == ((run.hierarchy,), (query,), False)
