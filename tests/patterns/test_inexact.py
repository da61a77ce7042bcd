"""Near misses: what is tolerated, what decides the order, and how it is said."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import typed_cases
from benchmarks.planted import as_graph
from subnom_db.engine.nominate.search import find_occurrences
from subnom_db.engine.patterns.sketch import pattern_graph
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.requests import DeltaSettings
from subnom_db.model.types import Types
from tests.patterns.graphs import exact, random_multigraph, sets_of


def graph(*paths, **fields):
    """A plain graph written as a pattern."""
    written = pattern_graph(", ".join(paths))
    types = {"vertex_types": written.vertex_types, "edge_types": written.edge_types}
    return replace(
        Graph(written.ids, written.sources, written.targets, written.weights, True, **types), **fields
    )


def search(examples, host, top=20, **chosen):
    examples = examples if isinstance(examples, list) else [examples]
    examples = [each if isinstance(each, Subgraph) else Subgraph.whole(each) for each in examples]
    return find_occurrences(examples, Subgraph.whole(host), DeltaSettings(**chosen), top=top)


def part(host, prefix):
    return Subgraph(host, np.flatnonzero([name.startswith(prefix) for name in host.ids]))


def initials(host, found):
    """Each result by the first letters of its vertices."""
    return ["".join(sorted({name[0] for name in host.ids[members]})) for members in found.members]


def supplier(name, products):
    return ", ".join(
        f"({name}:Supplier)-[:SUPPLIES]->({name}{n}:Product)-[:IN]->(K{n % 2}:Category)"
        for n in range(products)
    )


def test_repeated_parts_are_a_kind():
    shop = ", ".join(f"(z:Shop)-[:SELLS]->(z{n}:Product)-[:IN]->(K{n % 2})" for n in range(4))
    host = graph(supplier("a", 4), supplier("b", 7), supplier("c", 2), supplier("d", 4), shop)
    found = search(Subgraph(host, np.union1d(part(host, "a").members, part(host, "K").members)), host)
    sizes = dict(zip(initials(host, found)[:3], map(len, found.members), strict=False))
    assert sizes == {"Kb": 10, "Kc": 5, "Kd": 7}
    said = found.differences(initials(host, found).index("Kb"))
    assert said == ("It has 10 vertices and 14 edges, where the example has 7 and 8.",)
    assert found.rules[0].words.startswith("a supplier with 2 or more SUPPLIES edges to products")


def test_a_rare_type_counts_for_more_than_a_common_one():
    crowd = [f"(z{n}:Common)" for n in range(50)]
    host = graph("(a:Hub)-->(a1:Common), (a)-->(a2:Other)", "(b:Hub)-->(b1:Other), (b)-->(b2:Rare)", *crowd)
    found = search(graph("(h:Hub)-->(c:Common), (h)-->(r:Rare)"), host)
    assert initials(host, found)[:2] == ["b", "a"]
    assert found.differences(0) == ("Other b1 stands for the example's Common c.",)


def triangles(names, **fields):
    return graph(*(f"({n}1:T)-->({n}2:U)-->({n}3:V)-->({n}1)" for n in names), **fields)


def test_a_wrong_sign_is_no_exact_occurrence():
    host = triangles("abc", weights=np.array([2.0, 2, 2, 2, -2, -2, 2, 2, 2]))
    found = search(part(host, "a"), host)
    assert initials(host, found) == ["c", "b"] and found.exact.tolist() == [True, False]
    assert found.evidence["signs"][1] > 0 and "negative" in found.differences(1)[0]


@pytest.mark.parametrize("of_edges", [False, True])
@pytest.mark.parametrize("values", [np.array([1.0, 9, 1.5, 5]), np.array(["x", "y", "x", None])])
def test_a_chosen_property_decides_among_equals(values, of_edges):
    host = triangles("abcd", **{"edge_properties" if of_edges else "properties": {"p": values.repeat(3)}})
    found = search(part(host, "a"), host, features=("p",))
    assert initials(host, found)[0] == "c" and " has p " in found.differences(2)[0]


def test_what_several_examples_share_counts_most():
    def case(name, *types):
        return ", ".join(f"({name}:Hub)-->({name}{each}:{each})" for each in types)

    crowd = [f"(z{n}:Shared)" for n in range(9)]
    host = graph(case("a", "Both", "Shared"), case("b", "Both", "Own"), "(:Else)", *crowd)
    first, second = graph(case("e", "Both", "Shared", "Own")), graph(case("f", "Both", "Shared", "Else"))
    assert initials(host, search(first, host))[0] == "b"
    assert initials(host, search([first, second], host))[0] == "a"


def test_every_part_of_a_disconnected_example_is_placed():
    host = graph("(a1)-->(a2)-->(a3)-->(a1)", "(b1)-->(b2)-->(b3)-->(b4)-->(b5)-->(b1)", "(z1)-->(z2)")
    found = search(graph("(p)-->()-->()-->(p)", "(q)-->()-->(r)-->()-->()-->(q)-->(r)"), host)
    assert initials(host, found)[0] == "ab" and (found.mapping[0] >= 0).all()


def test_results_are_places_and_not_variations_of_one():
    stars = [
        f"({name}:Hub)-->({name}{n}:Leaf)"
        for name, count in (("a", 400), ("b", 4), ("c", 3))
        for n in range(count)
    ]
    host = graph(*stars)
    found = search(pattern_graph(", ".join(["(h:Hub)-->(:Leaf)"] * 4)), host, top=3)
    assert sorted(initials(host, found)) == ["a", "b", "c"]
    assert not found.complete and "`exact`" in found.notes[0]


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.booleans())
def test_exact_occurrences_come_first_and_are_labelled_truly(seed, directed):
    rng, labels = np.random.default_rng(seed), [["A"], ["B"]]
    host = random_multigraph(rng, 10, rng.integers(1, 30), directed, labels, "XY")
    example = random_multigraph(rng, rng.integers(1, 5), rng.integers(0, 5), directed, labels, "XY")
    found, occurrences = search(example, host), sets_of(exact(example, host))
    assert found.exact[:1].any() == bool(occurrences) and (np.diff(found.exact * 1) <= 0).all()
    for row, members in enumerate(found.members):
        assert found.exact[row] == (frozenset(members.tolist()) in occurrences)
        assert found.exact[row] or found.mapping[row] is None or found.differences(row)
    assert len(sets_of(found)) == len(found) and ((found.delta >= 0) & (found.delta <= 1)).all()


def test_a_noisy_cut_of_hprd_is_traced_back(data):
    host = typed_cases.typed_graph("hprd")
    cuts = [typed_cases.noisy_cut(host, 30, 0.1, seed, walk=True) for seed in range(8)]
    shares = [(search(example, host, top=1).mapping[0] == members).mean() for example, members in cuts]
    assert np.mean(shares) >= 0.6 and sum(share >= 0.5 for share in shares) >= 6


def test_a_person_of_pole_gives_others_of_that_make_up(data):
    pole = typed_cases.typed_graph("pole")
    members = typed_cases.person_with_ties(pole, pole.positions(["2"])[0])
    found = search(Subgraph(pole, members), pole, top=10)
    assert [typed_cases.has_make_up(pole, members) for members in found.members] == [True] * 10


def test_one_laundering_group_gives_the_others(data):
    host = typed_cases.typed_graph("amlsim")
    groups, cycles, fans = typed_cases.laundering_groups(host)
    for first, *others in cycles, fans:
        results = search(Subgraph(host, first), host, top=100).members
        assert typed_cases.groups_found(results, others) >= 0.8 * len(others)
        assert typed_cases.groups_found(results, groups) >= 70


def test_an_edge_is_seen_among_hundreds_of_parallel_ones():
    def pair(name, count, *more):
        return [f"({name}1:A)-[:PAID]->({name}2:B)"] * count + [f"({name}2){each}({name}1)" for each in more]

    host = graph(*pair("a", 300), *pair("b", 200, "-[:SUED]->"))
    found = search(graph(*pair("e", 250, "-[:SUED]->")), host)
    assert initials(host, found) == ["b", "a"] and not found.exact.any()
    assert found.differences(0) == ("It has fewer parallel edges than the example.",)


def test_a_hub_brings_no_crowd():
    leaves = np.arange(2, 100_006)
    types = Types(np.r_[0, 0, leaves * 0 + 1], (("Hub",), ("Leaf",)))
    host = replace(as_graph(np.column_stack([leaves > 5, leaves]), 100_006, True), vertex_types=types)
    found = search(Subgraph(host, np.array([0, 2, 3, 4, 5])), host)
    assert len(found.members[0]) == 5 and found.members[0][0] == 1


def test_an_occurrence_where_the_surroundings_point_keeps_its_mapping():
    host = triangles("abc")
    whole = Subgraph.whole(host)
    for scope in whole, Subgraph(host, np.arange(3, 9), whole):
        found = find_occurrences([replace(part(host, "a"), parent=whole)], scope, DeltaSettings())
        assert found.exact.tolist() == [True, True] and all(each is not None for each in found.mapping)
