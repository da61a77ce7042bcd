"""Search by example in typed graphs: exact occurrences and near misses."""

from collections import Counter

import numpy as np
from scipy import sparse

import subnom_db
from subnom_db.engine.nominate.search import find_occurrences
from subnom_db.engine.patterns.compare import Compared
from subnom_db.engine.patterns.ratios import log_ratios_of
from subnom_db.engine.patterns.shape import Shape
from subnom_db.model.graph import Subgraph
from subnom_db.model.requests import DeltaSettings

from . import typed_cases as cases
from .harness import Table

FIRST_SEED = 1_000
TRIALS = {"hprd": 20, "pole": 10}
MOLECULES = {
    "C–NO₂": "(:C)--(n:N)--(:O), (n)--(:O)",
    "Cl on a ring of six C": "(:Cl)--(c:C)" + "--(:C)" * 5 + "--(c)",
}


def run():
    yield exact_table()
    yield noise_table()
    yield kinds_table()


def search(example, graph, top, **options):
    return find_occurrences([example], Subgraph.whole(graph), DeltaSettings(), top=top, **options)


def exact_table():
    graph = cases.typed_graph("hprd")
    peer, agreed = cases.lad_mappings(graph), 0
    for query, count in cases.hprd_queries():
        mappings, result = peer(query), subnom_db.nominate(graph, query, exact=True, top=100_000)
        sets = {frozenset(graph.ids[mapping]) for mapping in mappings}
        agreed += len(mappings) == count and Counter(frozenset(row.members) for row in result) == Counter(
            sets
        )
    rows = [["HPRD: queries whose sets are igraph's, with the published number of mappings", agreed, 200]]
    graph = cases.typed_graph("mutag")
    for (name, pattern), count in zip(MOLECULES.items(), (188, 11), strict=True):
        result = subnom_db.nominate(graph, pattern=pattern, exact=True, top=100_000)
        molecules = {graph.properties["molecule"][row.subgraph.members[0]] for row in result}
        rows.append([f"MUTAG: molecules with {name}", len(molecules), count])
    return Table(
        "Exact search", "Through `subnom_db.nominate(..., exact=True)`.", ["Task", "Found", "Of"], rows
    )


def by_neighbours(example, graph):
    """For each vertex, the one of its type with most of its neighbours' types, and then fewest others."""
    types = sparse.eye_array(len(graph.vertex_types.labels), format="csr")
    ours, around = ((cases.links(each) != 0) @ types[each.vertex_types.codes] for each in (example, graph))
    partners = []
    for code, wanted in zip(example.vertex_types.codes, ours.toarray(), strict=True):
        alike = np.flatnonzero(graph.vertex_types.codes == code)
        theirs = around[alike].toarray()
        partners.append(alike[np.argmax(np.minimum(theirs, wanted).sum(axis=1) - 1e-3 * theirs.sum(axis=1))])
    return np.array(partners)


def kept(example, graph, mapping):
    """How many of the example's typed edges and vertex types a mapping keeps."""

    def edges(each, names):
        kinds = each.edge_types.codes if each.edge_types else np.zeros(each.n_edges)
        return Counter(
            zip(names[each.sources].tolist(), names[each.targets].tolist(), kinds.tolist(), strict=True)
        )

    members = np.unique(mapping[mapping >= 0])
    types = (graph.vertex_types.codes[mapping] == example.vertex_types.codes) & (mapping >= 0)
    return (edges(example, mapping) & edges(graph.induced(members), members)).total() + len(
        set(mapping[types])
    )


def noise_row(name, walk, size, share):
    graph, outcomes = cases.typed_graph(name), []
    for seed in range(FIRST_SEED, FIRST_SEED + TRIALS[name]):
        example, truth = cases.noisy_cut(graph, size, share, seed, walk=walk)
        found, baseline = search(Subgraph.whole(example), graph, 20).mapping[0], by_neighbours(example, graph)
        shape = Shape(Subgraph.whole(example), graph, np.ones(graph.n_vertices, dtype=bool))
        images = np.where([found >= 0, truth >= 0], shape.index.vertex_at[[found, truth]], -1)
        deltas = Compared(shape, log_ratios_of(shape), images).delta
        right = (found == truth).mean() >= 0.5
        as_many = kept(example, graph, found) >= kept(example, graph, truth)
        outcomes.append(
            [right, right or as_many, right or deltas[0] <= deltas[1], (baseline == truth).mean() >= 0.5]
        )
    return [
        name,
        "walk" if walk else "outward",
        size,
        f"{share:.0%}",
        TRIALS[name],
        *np.mean(outcomes, axis=0).tolist(),
    ]


def noise_table():
    cuts = [("hprd", True), ("hprd", False), ("pole", True)]
    return Table(
        "Noisy copies",
        "Connected vertices are cut from the graph, by a random walk or outward from any vertex taken so "
        "far. That share of the example's edges is moved, and of its vertices given a wrong type. A trial "
        "is right if the first result maps half the vertices or more to where they came from. The next two "
        "columns also count another place that is as good as the original: one that keeps as many typed "
        "edges and vertex types, and one whose Δ is as low. The baseline pairs each vertex with the one of "
        "its type whose neighbours' types are most alike. The search was tuned on other draws.",
        [
            "Graph",
            "Cut",
            "Vertices",
            "Noise",
            "Trials",
            "Right",
            "Or keeps as much",
            "Or as low a Δ",
            "Baseline",
        ],
        [noise_row(*cut, size, share) for cut in cuts for size in (16, 30) for share in (0.1, 0.2)],
    )


def kinds_table():
    pole, amlsim, rng = (
        cases.typed_graph("pole"),
        cases.typed_graph("amlsim"),
        np.random.default_rng(FIRST_SEED),
    )
    people = [
        cases.person_with_ties(pole, each)
        for each in rng.permutation(np.flatnonzero(pole.vertex_types.having("Person")))
    ]
    groups, cycles, fans = cases.laundering_groups(amlsim)

    def made_up_alike(results):
        return sum(cases.has_make_up(pole, members) for members in results)

    def laundering(results):
        return cases.groups_found(results, groups)

    tasks = [
        (
            "pole: a person with phone, calls and acquaintances",
            pole,
            [each for each in people if each is not None][:12],
            10,
            made_up_alike,
        ),
        ("amlsim: a cycle", amlsim, cycles[-4:], 100, laundering),
        ("amlsim: a fan-in", amlsim, fans[-4:], 100, laundering),
    ]
    rows = []
    for name, graph, examples, top, count in tasks:
        ours, exact = (
            [count(search(Subgraph(graph, members), graph, top, exact=exact).members) for members in examples]
            for exact in (False, True)
        )
        rows.append([name, len(examples), top, float(np.mean(ours)), min(ours), float(np.mean(exact))])
    return Table(
        "Others of a kind",
        "In pole, a result is right if it has only people, phones and calls, and one of its people has an "
        "acquaintance and a phone with a call in it. In amlsim, loaded without the accounts' columns, the "
        "count is of different laundering groups that have a Jaccard index of 0.5 or more with a result. "
        "How amounts count was tuned on other examples from amlsim. The baseline is exact search.",
        ["Example", "Queries", "Top", "Mean right", "Fewest", "Baseline"],
        rows,
    )
