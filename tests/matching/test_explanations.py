import csv
import io
from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.planted import as_graph, rewired, structure
from subnom_db.api.catalog.dropping import drop
from subnom_db.api.catalog.listing import blocks
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.explain import explain_query as explain
from subnom_db.api.query.nominate import nominate
from subnom_db.engine.explain.differences import differences
from subnom_db.engine.explain.evidence import contributions
from subnom_db.engine.explain.explanation import Explanation
from subnom_db.engine.explain.layout import by_shape, lay_out
from subnom_db.engine.explain.pairing import Pairing, pair_vertices
from subnom_db.engine.explain.picture import draw_pairing
from subnom_db.engine.figures import figure_svg, new_figure, save_figure
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.arrays import object_array
from subnom_db.model.errors import ConflictError, InputError, NotFoundError
from subnom_db.model.graph import Subgraph
from subnom_db.model.hierarchy import Hierarchy
from subnom_db.model.records import Example
from subnom_db.model.requests import DeltaSettings
from subnom_db.model.types import Types

SETTINGS = DeltaSettings()
small_edges = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=12)


def svg_texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def whole(edges, size, directed=False):
    return Subgraph.whole(as_graph(np.array(edges, dtype=int).reshape(-1, 2) % size, size, directed))


@pytest.fixture(scope="module")
def brain(store, tmp_path_factory):
    name = f"explained-{tmp_path_factory.getbasetemp().name}"
    save_graph(store, name, *mirrored_brain(), replace=True)
    yield name
    drop(store, name)


def test_graph_matching_pairs_a_noisy_copy_and_counts_its_edges():
    rng, edges = np.random.default_rng(0), structure("dense random", 0)
    truth = rng.permutation(30)
    pairing = pair_vertices(whole(edges, 30), whole(truth[rewired(edges, 0.1, rng)], 30), SETTINGS)
    assert pairing.partner.tolist() == truth.tolist()
    assert [np.count_nonzero(~side) for side in pairing.shared] == [round(0.1 * len(edges))] * 2


@settings(max_examples=30)
@given(small_edges, small_edges, st.integers(1, 6), st.integers(1, 6), st.booleans(), st.booleans())
def test_any_small_pair_is_paired_and_laid_out(ours, theirs, size, other_size, directed, other_directed):
    pairing = pair_vertices(whole(ours, size, directed), whole(theirs, other_size, other_directed), SETTINGS)
    assert len(set(pairing.partner.tolist()) - {-1}) == np.count_nonzero(pairing.partner >= 0)
    assert all(sentence.endswith(".") for sentence in differences(pairing))
    assert pairing.shared[0].sum() == pairing.shared[1].sum()
    assert ((pairing.agreement >= 0) & (pairing.agreement <= 1)).all()
    left, right = (panel.points for panel in lay_out(pairing))
    assert np.isfinite(left).all() and np.isfinite(right).all()
    paired = pairing.partner >= 0
    # A candidate of another size may be drawn in its own shape instead.
    has_own_shape = size != other_size or not paired.all()
    if not (has_own_shape and np.array_equal(right, by_shape(pairing.candidate.graph))):
        np.testing.assert_array_equal(left[paired], right[pairing.partner[paired]])


def test_every_vertex_of_a_large_block_is_paired():
    edges = np.array(nx.barabasi_albert_graph(850, 3, seed=0).edges)
    truth = np.random.default_rng(0).permutation(850)
    pairing = pair_vertices(whole(edges, 850), whole(truth[edges], 850), SETTINGS)
    assert pairing.shared[0].all() and np.mean(pairing.partner == truth) > 0.99


def test_types_signs_and_captions_are_respected():
    def typed(kinds, relations, weights):
        graph = whole([(0, 1), (1, 2), (2, 0), (2, 3)], 4, directed=True).host
        types = {"vertex_types": Types.of([k] for k in kinds), "edge_types": Types.of([r] for r in relations)}
        names = {"properties": {"name": object_array(["Ann", "Bo", "Cy", "Di"])}, "caption_name": "name"}
        return Subgraph.whole(replace(graph, weights=np.array(weights, dtype=float), **types, **names))

    ours = typed(["Person"] * 4, ["KNOWS"] * 4, [1, 1, 1, 1])
    theirs = typed(["Person", "Firm", "Person", "Person"], ["KNOWS", "PAYS", "KNOWS", "KNOWS"], [1, 1, -1, 1])
    pairing = Pairing.given(ours, theirs, {"0": "0", "1": "1", "2": "2"}, "hand")
    assert list(differences(pairing)) == [
        "Nothing stands for the example's Di (Person).",
        "The candidate also has Di (Person).",
        "Types differ in 1 pair: Bo (Firm) stands for Bo (Person).",
        "It lacks the KNOWS edge from Cy to Di.",
        "It has another type or sign for the KNOWS edge from Bo to Cy and the KNOWS edge from Cy to Ann.",
        "It adds the KNOWS edge from Cy to Di.",
    ]
    texts = svg_texts(figure_svg(draw_pairing(pairing, ("a", "b"))))
    assert {"Ann", "Firm", "Person", "PAYS", "negative edge"} <= set(texts)


def test_pairs_with_no_edges_come_last():
    block = whole([(2, 3), (3, 4), (4, 2), (4, 5)], 6)
    pairing = Pairing(block, block, np.arange(6), "hand")
    found = Explanation("q", "e", 1, "b", None, 0, 1, "", (), None, pairing)
    assert [pair.example for pair in found.pairs] == list("234501")


def test_shares_follow_the_weight_and_the_side_of_each_kind():
    strong, weak, unused = np.random.default_rng(0).uniform(0.3, 1, (3, 40))
    strong[0], weak[0], unused[0] = 0.1, 1, 0
    found = contributions(strong**0.8 * weak**0.2, {"unused": unused, "weak": weak, "strong": strong}, 0)
    assert [(each.kind, each.rank) for each in found] == [("strong", 1), ("weak", 40), ("unused", 1)]
    assert found[0].share > 0.85 and found[1].share < 0 and abs(found[2].share) < 0.05
    assert contributions(strong, {"unrelated": weak}, 0)[0].share is None
    assert contributions(strong[:1], {"alone": strong[:1]}, 0)[0].typical is None


def test_names_in_a_picture_stay_text():
    names = ["$\\bad{$", "<script>", "a\x00b"]
    block = Subgraph.whole(replace(whole([(0, 1), (1, 2)], 3, True).host, ids=object_array(names)))
    svg = figure_svg(draw_pairing(pair_vertices(block, block, SETTINGS), ("$x^$", "</svg>")))
    assert {"$\\bad{$", "<script>", "a b", "$x^$", "</svg>"} <= set(svg_texts(svg))


def test_a_figure_is_saved_whole_or_not_at_all(tmp_path):
    for name in "wrong.jpg", "absent/picture.png":
        with pytest.raises(InputError):
            save_figure(new_figure(1, 1), tmp_path / name)
    save_figure(new_figure(1, 1), tmp_path / "picture.PNG")
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [b"\x89PNG"]


def test_an_aligned_nomination_pairs_mirror_images(store, brain):
    result = nominate(store, f"{brain}:left/region_03", f"{brain}:right")
    found = explain(store, result.id)
    assert (found.block, found.delta) == (f"{brain}:right/region_03", result.nominations[0].delta)
    assert found.evidence[0].kind in ("positions", "connections") and found.evidence[0].rank == 1
    graph = mirrored_brain()[0]
    ours, theirs = (
        graph.coordinates[graph.positions(ids)]
        for ids in zip(*((p.example, p.candidate) for p in found.pairs), strict=True)
    )
    gaps = np.linalg.norm((ours * [-1, 1, 1])[:, None] - theirs, axis=2)
    assert gaps.diagonal().mean() < 0.5 * gaps.mean()
    assert found.block in svg_texts(found.svg())
    third = result.nominations[2].block
    for which in 3, third, third.split(":")[1], third.split("/")[1]:
        assert explain(store, result.id, which).block == third
    for which in 0, 99, "region_3":
        with pytest.raises(NotFoundError):
            explain(store, result.id, which)


def test_a_ranked_vertex_is_explained_among_the_top_vertices(store, brain):
    result = nominate(store, f"{brain}:left/region_03", f"{brain}:right", vertices=True)
    second = result.nominations[1].vertex
    found = explain(store, result.id, second)
    partner = {pair.candidate: pair.example for pair in found.pairs}[second]
    assert (found.rank, found.block, found.vertex) == (2, None, second)
    assert partner in blocks(store, f"{brain}:left/region_03", members=True)[0].members


def test_a_grown_copy_is_explained_by_its_own_example(store, name):
    graphs = {
        name: nx.barbell_graph(5, 8),
        f"{name}-e": nx.disjoint_union(nx.star_graph(4), nx.complete_graph(5)),
    }
    for key, graph in graphs.items():
        stored = as_graph(np.array(graph.edges), len(graph))
        save_graph(store, key, stored, Hierarchy.flat(stored))
    examples = [Example(f"{name}-e", tuple("01234")), Example(f"{name}-e", tuple("56789"))]
    query = nominate(store, examples, name).id
    found = explain(store, query)
    assert {pair.example for pair in found.pairs} == set("56789")
    assert found.as_dict()["edges"] == {"kept": 10, "missing": 0, "extra": 0}
    other = as_graph(np.array([[0, 1]]), 10)
    save_graph(store, f"{name}-e", other, Hierarchy.flat(other), replace=True)
    with pytest.raises(ConflictError, match="replaced"):
        explain(store, query)
    for key in graphs:
        drop(store, key)


def test_the_command_prints_every_format_and_draws(store, brain, subnom, tmp_path):
    query = nominate(store, f"{brain}:left/region_05", f"{brain}:right", delta="matching").id
    found = subnom.json("explain", query, 2, "--picture", tmp_path / "pair.svg")
    assert (found["rank"], found["paired_by"]) == (2, "graph matching")
    assert found["block"] in svg_texts((tmp_path / "pair.svg").read_text(encoding="utf-8"))
    rows = csv.DictReader(io.StringIO(subnom("explain", query, found["block"], "--format", "csv").stdout))
    assert [row["candidate"] for row in rows] == [pair["candidate"] for pair in found["pairs"]]
    assert found["sentences"][0] in subnom("explain", query, 2).stdout
    assert ".png or .svg" in subnom("explain", query, "--picture", tmp_path / "pair.gif", expect=1).stderr
