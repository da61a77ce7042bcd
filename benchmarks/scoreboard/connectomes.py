"""Regions of brains and their counterparts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.hierarchy import Hierarchy

from .tasks import Case, Search, Task, cached, graph_of, modules, sample, table, unmatched

FILES = {
    "A1": "bnu1/subjA_scan1_",
    "A2": "bnu1/subjA_scan2_",
    "B1": "bnu1/subjB_scan1_",
    "B2": "bnu1/subjB_scan2_",
    "ds01876": "ds01876/G1_",
    "hcp": "hcp/100307_",
    "larva": "larva/",
    "cook": "celegans/cook_herm_",
    "witvliet7": "celegans/witvliet_7_",
    "witvliet8": "celegans/witvliet_8_",
}
BNU1 = ("A1", "A2", "B1", "B2")
WORMS = ("cook", "witvliet7", "witvliet8")


@cache
def connectome(name: str) -> tuple[Graph, Hierarchy]:
    nodes, edges = (table(f"connectomes/{FILES[name]}{part}.csv") for part in ("nodes", "edges"))
    graph = graph_of(edges, nodes, directed=name in (*WORMS, "larva"), weight="weight")
    axes = tuple(axis for axis in "xyz" if axis in graph.properties)
    points = {axis: graph.properties[axis].astype(float) for axis in axes}
    graph = replace(graph, properties=graph.properties | points, coordinate_names=axes)
    return graph, _regions(graph)


def regions(source: str, target: str, sides=("left", "right"), smallest: int | None = None) -> Case:
    """Each region of one hemisphere among those of another, if both have `smallest` vertices."""
    smallest = smallest or (3 if source in WORMS else 10)
    examples, candidates = (
        hierarchy.subgraphs_under(graph, (side,))
        for (graph, hierarchy), side in zip(map(connectome, (source, target)), sides, strict=True)
    )
    truth = np.array([[ours.path[-1] == theirs.path[-1] for theirs in candidates] for ours in examples])
    large = np.minimum.outer([b.size for b in examples], [b.size for b in candidates]) >= smallest
    return Case(examples, candidates, truth).only(np.flatnonzero((truth & large).any(axis=1)))


def lesions(name: str, count: int, source: str | None = None) -> Iterator[Case]:
    """Queries on a brain from which the matching region's vertices were cut out."""
    whole = regions(source or name, name)
    for row in sample(range(len(whole.examples)), count):
        example, match = whole.examples[row], whole.candidates[whole.truth[row].argmax()]
        graph = match.host.induced(np.setdiff1d(np.arange(match.host.n_vertices), match.members))
        hierarchy = _regions(graph)
        example = example if source else hierarchy.subgraph(graph, example.path)
        yield unmatched([example], hierarchy.subgraphs_under(graph, ("right",)))


def _regions(graph: Graph) -> Hierarchy:
    levels = [graph.properties["hemisphere"], graph.properties["region"]]
    return Hierarchy.from_labels(np.arange(graph.n_vertices), levels)


def _pairs(*pairs: str, coordinates: bool = False, **options):
    return lambda: (
        regions(pair.split()[0], pair.split()[-1], **options).using(use_coordinates=coordinates)
        for pair in pairs
    )


def _without_hemispheres() -> Iterator[Case]:
    for name in ("A1", "B2", "cook", "witvliet8"):
        case = regions(name, name)
        examples, candidates = (
            [replace(b, parent=None) for b in each] for each in (case.examples, case.candidates)
        )
        yield Case(examples, candidates, case.truth).using(use_coordinates=name != "B2")


def _scans() -> Iterator[Case]:
    """Whole scans and their hemispheres, among those of the other scans."""
    same_subject = np.kron(np.eye(2), 1 - np.eye(2))
    for path in (), ("left",), ("right",):
        scans = [Subgraph.whole(h.subgraph(graph, path).graph) for graph, h in map(connectome, BNU1)]
        yield Case(scans, scans, same_subject).using(key="id")


def _mice(key: str | None) -> Iterator[Case]:
    """Whole scans of 32 mice of four strains (Wang et al., 2020), as graspologic ships them."""

    def load():
        from graspologic.datasets import load_mice

        mice = load_mice()
        return mice.graphs, np.asarray(mice.labels)

    matrices, strain = cached("mice", load)
    scans = [Subgraph.whole(Graph.from_adjacency(matrix)) for matrix in matrices]
    case = Case(scans, scans, (strain[:, None] == strain) & ~np.eye(32, dtype=bool)).using(key=key)
    yield case if key else case.only(range(0, 32, 4))


@cache
def _antennal_lobe(typed: bool) -> Graph:
    """If `typed`, local neurons have their cell type. That of the others would give their glomerulus away."""
    nodes = table("connectomes/antennal_lobe/classification.csv")
    nodes = nodes.with_columns(kind=pl.when(pl.col("class") == "LN").then("cell_type").otherwise("class"))
    edges = table("connectomes/antennal_lobe/connections.csv.zst")
    return graph_of(edges, nodes, directed=True, weight="syn_count", types=("kind" if typed else None, None))


def glomeruli(*classes: str, typed: bool) -> Case:
    """The neurons of these classes in each left glomerulus, among those of the right ones."""
    graph = _antennal_lobe(typed)
    names = np.where(np.isin(graph.properties["class"], classes), graph.properties["glomerulus"], None)
    hierarchy = Hierarchy.from_labels(np.arange(graph.n_vertices), [graph.properties["side"], names])
    left, right = (hierarchy.subgraphs_under(graph, (side,)) for side in ("left", "right"))
    truth = np.array([[ours.path[-1] == theirs.path[-1] for theirs in right] for ours in left])
    return Case(left, right, truth).answerable()


def _glomeruli(typed: bool):
    return lambda: (glomeruli(*each, typed=typed) for each in (["ORN"], ["uPN"], ["ORN", "uPN"]))


def _found_regions() -> Iterator[Case]:
    for name, coordinates in ("B1", False), ("A2", True), ("witvliet8", False):
        case = regions(name, name).using(use_coordinates=coordinates)
        for row in sample(range(len(case.examples)), 8):
            match = case.candidates[case.truth[row].argmax()]
            scope = match.parent
            simple = [
                Subgraph(scope.host, scope.members[b.members], scope) for b in modules(scope.graph, 1, 4)
            ]
            yield Search([case.examples[row]], scope, [match.members], simple, case.settings)


def _lesions() -> Iterator[Case]:
    for name, source in ("A1", None), ("B1", None), ("A2", None), ("B2", "A2"):
        yield from (case.using(use_coordinates=name == "A2") for case in lesions(name, 18, source))


def _lesions_found() -> Iterator[Case]:
    for name, coordinates in ("B2", False), ("A1", True), ("witvliet7", False):
        for case in lesions(name, 6):
            settings = case.using(use_coordinates=coordinates).settings
            yield Search(case.examples, case.candidates[0].parent, [], case.candidates, settings)


def _unrelated() -> Iterator[Case]:
    for source, target in ("witvliet8", "B1"), ("B2", "witvliet8"), ("cook", "A1"), ("hcp", "cook"):
        yield unmatched(regions(source, source).examples, regions(target, target).candidates)
    yield unmatched(regions("A2", "A2").examples, regions("witvliet7", "witvliet7").candidates)


TASKS = [
    Task("BNU1, left to right", _pairs(*BNU1), also_without=True),
    Task(
        "BNU1, regions of any size",
        _pairs("A1", "B2", smallest=1, sides=("right", "left")),
        also_without=True,
    ),
    Task("Between people and atlases", _pairs("A1 B1", "A2 B2", "B1 ds01876"), also_without=True),
    Task("ds01876 and hcp, left to right", _pairs("ds01876", "hcp"), also_without=True),
    Task(
        "Human brains with coordinates",
        _pairs("A1", "B2", "A1 B1", "B1 ds01876", "ds01876", "hcp", coordinates=True),
        also_without=True,
    ),
    Task("Larva and worms, left to right", _pairs("larva", "cook", "witvliet8"), also_without=True),
    Task(
        "Worm to worm", _pairs("cook witvliet7", "witvliet7 witvliet8", "cook witvliet8"), also_without=True
    ),
    Task("Brains with no hemisphere blocks", _without_hemispheres),
    Task(
        "Regions cut out, between scans",
        lambda: [regions("A1", "A2", ("left", "left")).cut_out()],
        also_without=True,
    ),
    Task(
        "The same, with features",
        lambda: [regions("B1", "A2").cut_out().using(features=("y", "z"))],
        also_without=True,
    ),
    Task("Whole scans on one atlas", _scans),
    Task("Mouse scans of the same strain", lambda: _mice("id"), also_without=True),
    Task("Mouse scans, with no key", lambda: _mice(None), also_without=True),
    Task("Glomeruli, with the partners' types", _glomeruli(typed=True), also_without=True),
    Task("Glomeruli, with no types", _glomeruli(typed=False), also_without=True),
    Task("Regions, found", _found_regions),
    Task(
        "The region cut out of the brain",
        _lesions,
        "no match",
    ),
    Task("The region cut out of the brain, found", _lesions_found, "no match"),
    Task("Regions in another animal", _unrelated, "no match"),
]
