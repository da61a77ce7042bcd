"""Modules of one network, sought in another version of it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph

from .tasks import Case, Search, Task, against, graph_of, modules, sample, table, unmatched

_RESOLUTIONS = {"yeast5": 4, "yeast25": 4, "school": 3, "voles": 2, "arenas": 4}
_UNRELATED = [("yeast25", "arenas"), ("voles", "yeast5"), ("arenas", "voles"), ("school", "voles")]


@cache
def pair(name: str) -> tuple[Graph, Graph, np.ndarray]:
    """The two graphs, and the partner of each vertex of the first, or -1. Partners share their `name`."""
    first, second = (graph_of(table(f"pairs/{name}/{side}.csv")) for side in "ab")
    partner, place = dict(table(f"pairs/{name}/truth.csv").rows()), {v: n for n, v in enumerate(second.ids)}
    names = object_array([partner.get(vertex) for vertex in first.ids])
    first, second = (
        replace(first, properties={"name": names}),
        replace(second, properties={"name": second.ids}),
    )
    return first, second, np.array([place.get(each, -1) for each in names])


def _examples(name: str, count: int) -> tuple[list[Subgraph], list[list[np.ndarray]]]:
    first, _, partner = pair(name)
    examples = sample([b for b in modules(first, _RESOLUTIONS[name]) if 8 <= b.size <= 45], count)
    return examples, [[partner[example.members]] for example in examples]


def _blocks(name: str) -> list[Subgraph]:
    return modules(pair(name)[1], _RESOLUTIONS[name])


def among_modules(*names: str) -> Iterator[Case]:
    for name in names:
        examples, truths = _examples(name, 25)
        yield against(examples, _blocks(name), truths).answerable()


def _found(*names: str, count: int, alone: bool = False) -> Iterator[Case]:
    for name in names:
        for example, truths in zip(*_examples(name, count), strict=True):
            example = Subgraph.whole(example.graph) if alone else example
            yield Search([example], Subgraph.whole(pair(name)[1]), truths, _blocks(name))


def _removed_found() -> Iterator[Search]:
    """The second network has lost the module's vertices, and keeps all that was around them."""
    for name in "yeast25", "voles", "arenas":
        second = pair(name)[1]
        for example, (truth,) in zip(*_examples(name, 6), strict=True):
            rest = second.induced(np.setdiff1d(np.arange(second.n_vertices), truth))
            yield Search([example], Subgraph.whole(rest), [])


def _unrelated_found() -> Iterator[Case]:
    for ours, theirs in _UNRELATED:
        for number, example in enumerate(_examples(ours, 10)[0]):
            example = Subgraph.whole(example.graph) if number % 2 else example
            yield Search([example], Subgraph.whole(pair(theirs)[1]), [], _blocks(theirs))


TASKS = [
    Task("Yeast modules", lambda: among_modules("yeast5", "yeast25"), also_without=True),
    Task("Pupils, voles and e-mail", lambda: among_modules("school", "voles", "arenas"), also_without=True),
    Task(
        "Modules cut out",
        lambda: (case.cut_out() for case in among_modules("yeast25", "voles", "arenas")),
        also_without=True,
    ),
    Task(
        "Modules cut out, with a shared key",
        lambda: (case.cut_out().using(key="name") for case in among_modules("yeast25", "voles")),
        also_without=True,
    ),
    Task("Yeast modules, found", lambda: _found("yeast25", count=20)),
    Task("Voles and e-mail, found", lambda: _found("voles", "arenas", count=8)),
    Task("Modules cut out, found", lambda: _found("yeast25", "voles", "arenas", count=8, alone=True)),
    Task(
        "Modules in an unrelated network",
        lambda: (unmatched(_examples(ours, 20)[0], _blocks(theirs)) for ours, theirs in _UNRELATED),
        "no match",
    ),
    Task("Modules that the second network lacks, found", _removed_found, "no match"),
    Task("Modules in an unrelated network, found", _unrelated_found, "no match"),
]
