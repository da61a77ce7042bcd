"""A made-up bank for the demo and for tests: people, accounts and devices, and a few laundering rings."""

import numpy as np

from ...model.arrays import object_array
from ...model.graph import Graph
from ...model.types import Types

_DAYS = 90
RINGS = {
    "exact": 2,
    "backwards in time": 1,
    "no shared device": 1,
    "ordinary amounts": 1,
    "one transfer reversed": 1,
}
"""How many rings of each kind the bank holds. The property `ring` of their accounts gives the kind."""

_Edge = tuple[str, str, str, float, float]


def bank(people: int = 600, *, seed: int = 0) -> Graph:
    """Each person owns an account and uses a device. Accounts make transfers, with amounts and days."""
    rng = np.random.default_rng(seed)
    edges: list[_Edge] = []
    for person in range(people):
        # A fifth share a device with the person before, as households do.
        device = person - (person % 10 in (1, 6))
        edges += [_tie(f"p{person}", "OWNS", f"a{person}"), _tie(f"p{person}", "USES", f"d{device}")]
    for source, target in rng.integers(people, size=(3 * people, 2)).tolist():
        if source != target:
            edges.append((f"a{source}", "PAID", f"a{target}", _ordinary(rng), int(rng.integers(_DAYS))))
    kinds = [kind for kind, count in RINGS.items() for _ in range(count)]
    members = rng.choice(people, (len(kinds), 3), replace=False).tolist()
    for number, (kind, ring) in enumerate(zip(kinds, members, strict=True)):
        edges += _ring(ring, f"d{people + number}", kind, rng)
    return _graph(
        edges, {f"a{person}": kind for kind, ring in zip(kinds, members, strict=True) for person in ring}
    )


def known_case(*, seed: int = 1) -> Graph:
    """Three people who share a device, and pass just under 10,000 round their accounts."""
    owned = [_tie(f"p{person}", "OWNS", f"a{person}") for person in range(3)]
    return _graph(owned + _ring([0, 1, 2], "d0", "exact", np.random.default_rng(seed)), {})


def _ring(people: list[int], device: str, kind: str, rng: np.random.Generator) -> list[_Edge]:
    edges = [] if kind == "no shared device" else [_tie(f"p{person}", "USES", device) for person in people]
    start = int(rng.integers(_DAYS - len(people)))
    for step, (source, target) in enumerate(zip(people, people[1:] + people[:1], strict=True)):
        if kind == "one transfer reversed" and not step:
            source, target = target, source
        amount = _ordinary(rng) if kind == "ordinary amounts" else float(rng.integers(9_000, 10_000))
        day = start + (len(people) - step if kind == "backwards in time" else step)
        edges.append((f"a{source}", "PAID", f"a{target}", amount, day))
    return edges


def _tie(source: str, kind: str, target: str) -> _Edge:
    return source, kind, target, 1, np.nan


def _ordinary(rng: np.random.Generator) -> float:
    return round(rng.lognormal(4, 0.8), 2)


def _graph(edges: list[_Edge], rings: dict[str, str]) -> Graph:
    sources, kinds, targets, weights, days = zip(*edges, strict=True)
    ids, ends = np.unique([sources, targets], return_inverse=True)
    labels = {"p": "Person", "a": "Account", "d": "Device"}
    return Graph(
        object_array(ids.tolist()),
        ends.reshape(2, -1)[0],
        ends.reshape(2, -1)[1],
        np.array(weights, dtype=np.float64),
        directed=True,
        properties={"ring": object_array([rings.get(each) for each in ids])} if rings else {},
        edge_properties={"day": np.array(days, dtype=np.float64)},
        vertex_types=Types.of([labels[each[0]]] for each in ids),
        edge_types=Types.of([kind] for kind in kinds),
        time_name="day",
    )
