"""Local search for small sets of vertices that are linked far more than their degrees explain.

It is greedy seed expansion for the planted dense subgraph problem. The objective is a log-likelihood ratio
against the configuration model, less what it costs to name the members.
"""

from typing import NamedTuple

import numpy as np

from ...model.arrays import BoolArray, FloatArray, IntArray, Sparse
from ..kernels.compiled import compiled, inner
from ..kernels.triangles import orient_edges, triangles_on
from ..limits import DENSE_SET_ENTRIES, DENSE_SET_PASSES, DENSE_SET_SEEDS
from .links import LabelledLinks

_SMALLEST = 4
"""The fewest members of a set."""
_MOST_DENSITY = 0.95
"""The cap on a set's fitted density, so that a clique can still take in a member who lacks a link."""
_HUB_RATIO = 60
"""A vertex with this many times more links than a set has members is left out, since it is dear to follow."""
_DOMINANT_DEGREE, _DOMINANT_SHARE = 4, 0.6
"""A set is dominant with this many times the median degree, and this share of the links."""


class DenseSet(NamedTuple):
    members: IntArray
    log_odds: float
    """Against its arising by chance."""
    density: float
    """Of all its pairs or, if it has two sides, of those across."""
    two_sided: bool = False


class _SearchedGraph(NamedTuple):
    indptr: IntArray
    indices: IntArray
    logs: FloatArray
    """The logarithm of the chance of a link is the sum of these at its two ends."""
    kept: BoolArray
    across: int
    """A member of side s is to link to those of side s ^ `across`, so with 0 there is one side."""


class _Growing(NamedTuple):
    """The set that is being searched."""

    sides: IntArray
    """For each vertex, or -1 outside the set."""
    ties: IntArray
    """Each vertex's links to each side, and the sum of `logs` at their far ends."""
    tie_logs: FloatArray
    near: IntArray
    """Lists the vertices that have had ties, which `is_near` marks."""
    is_near: BoolArray
    moves: IntArray
    """Vertices to add or drop next, each with its side."""


def dense_sets(
    links: LabelledLinks, kept: BoolArray, bridges: BoolArray, least_density: float
) -> list[DenseSet]:
    """Sets of kept vertices, which may overlap. `bridges` marks the entries that join unrelated communities.

    A search starts from a link and its neighbours. It adds and drops vertices while that raises the
    likelihood of one density inside the set, over that of links in proportion to degrees, by more than it
    costs to name a member. The links tried have more triangles than chance gives. Where links close next to
    no triangles, as between buyers and goods, sets have two sides.
    """
    matrix, degrees = links.matrix, links.degrees.astype(np.float64)
    two_sided = links.triangles.counts.sum() < 0.02 * min((degrees @ degrees / matrix.nnz) ** 3, matrix.nnz)
    if two_sided:
        cores = _core_numbers(links)
        merits = [np.minimum(np.repeat(cores, links.degrees), cores[matrix.indices]) - 3.0]
    else:
        merits = [_seed_merits(matrix, links.triangles.counts)]
    if not two_sided and links.triangles.counts[bridges].max(initial=0) >= 2:
        # In a dense graph, a community's own links outshine those of a small ring that cuts across it.
        among_bridges = links.valued(bridges).copy()
        among_bridges.eliminate_zeros()
        triangles = triangles_on(orient_edges(among_bridges), np.diff(among_bridges.indptr)).counts
        merits.append(np.zeros(matrix.nnz, dtype=np.float32))
        merits[-1][bridges] = _seed_merits(among_bridges, triangles)
    logs = np.log(np.maximum(degrees, 1) / np.sqrt(matrix.nnz / (1 + two_sided)))
    graph = _SearchedGraph(matrix.indptr, matrix.indices, logs, kept, int(two_sided))
    found = _dominant(links, kept, least_density)
    for merit in merits:
        entries = np.flatnonzero(merit > 0)
        entries = entries[np.argsort(-merit[entries], kind="stable")]
        rows, columns = np.searchsorted(matrix.indptr, entries, side="right") - 1, matrix.indices[entries]
        seeds = np.column_stack([rows, entries])[(rows < columns) & kept[rows] & kept[columns]]
        found += _search(graph, seeds, least_density)
    return found


def _seed_merits(matrix: Sparse, triangles: FloatArray) -> FloatArray:
    """For each entry with clearly more triangles than chance gives, that excess over the work it takes."""
    degrees, entries = np.diff(matrix.indptr).astype(np.float64), np.flatnonzero(triangles >= 2)
    near, far = (
        degrees[np.searchsorted(matrix.indptr, entries, side="right") - 1],
        degrees[matrix.indices[entries]],
    )
    expected = near * far * (degrees @ degrees) / matrix.nnz**2
    deviations = (triangles[entries] - expected) / np.sqrt(expected + 0.5)
    merits = np.zeros(matrix.nnz, dtype=np.float32)
    # Searches around hubs are dear, and would use up the limit on work before a quiet ring had its turn.
    merits[entries] = (deviations > 2) * deviations / np.sqrt(np.maximum(near, far))
    return merits


def _dominant(links: LabelledLinks, kept: BoolArray, least_density: float) -> list[DenseSet]:
    """A set that holds most of the links makes its own degrees, so it is measured against the mean density.

    The others must link mostly to each other, or it is the core of a core and a periphery.
    """
    hubs = kept & (links.degrees > _DOMINANT_DEGREE * max(float(np.median(links.degrees)), 1))
    size, volume, entries = int(hubs.sum()), links.degrees[hubs].sum(), links.matrix.nnz
    if size < _SMALLEST or volume < _DOMINANT_SHARE * entries:
        return []
    inside = links.degrees_to(hubs)[hubs].sum()
    density, across = inside / (size * (size - 1)), volume - inside
    if density < least_density or inside < _DOMINANT_SHARE * entries or 2 * across > entries - volume:
        return []
    return [DenseSet(np.flatnonzero(hubs), inside / 2 * np.log(density / links.density), density)]


def _search(graph: _SearchedGraph, seeds: IntArray, least_density: float) -> list[DenseSet]:
    size, entries = len(graph.kept), len(graph.indices)
    growing = _Growing(
        np.full(size, -1),
        np.zeros((size, 2), dtype=int),
        np.zeros((size, 2)),
        np.empty(size, dtype=int),
        np.zeros(size, dtype=bool),
        np.empty((2 * size, 2), dtype=int),
    )
    covered, tries, members = np.zeros(entries, dtype=bool), np.zeros(size, int), np.empty(size, int)
    found, work = [], DENSE_SET_ENTRIES + DENSE_SET_PASSES * entries
    while len(seeds) and work > 0:
        used, work, count, log_odds, density = _next_set(
            graph, seeds, least_density, work, growing, covered, tries, members
        )
        seeds = seeds[used:]
        if log_odds > 0:
            found.append(DenseSet(members[:count].copy(), log_odds, density, bool(graph.across)))
    return found


def _core_numbers(links: LabelledLinks) -> IntArray:
    from igraph import Graph
    from scipy import sparse

    upper = sparse.triu(links.matrix)
    return np.array(Graph(links.size, np.column_stack([upper.row, upper.col])).coreness())


@compiled
def _next_set(
    graph: _SearchedGraph,
    seeds: IntArray,
    least_density: float,
    work: float,
    growing: _Growing,
    covered: BoolArray,
    tries: IntArray,
    members: IntArray,
) -> tuple[int, float, int, float, float]:
    """Fill `members` from the first seed that leads to a set.

    Returns the seeds used, the work left, and the set's size, log odds and density.
    """
    indptr, indices, (sides, ties, tie_logs, near, is_near, moves) = graph.indptr, graph.indices, growing
    for seed in range(len(seeds)):
        i, j = seeds[seed, 0], indices[seeds[seed, 1]]
        if covered[seeds[seed, 1]] or (tries[i] >= DENSE_SET_SEEDS and tries[j] >= DENSE_SET_SEEDS):
            continue
        tries[i], tries[j] = tries[i] + 1, tries[j] + 1
        reach, spent, log_odds, density = _grow(graph, growing, _start(graph, i, j, moves), least_density)
        count, work = 0, work - spent
        for place in range(reach):
            u = near[place]
            if sides[u] >= 0:
                members[count], count = u, count + 1
                for entry in range(indptr[u], indptr[u + 1]):
                    covered[entry] |= sides[indices[entry]] >= 0
        for place in range(reach):
            u = near[place]
            sides[u], is_near[u] = -1, False
            ties[u, 0] = ties[u, 1] = tie_logs[u, 0] = tie_logs[u, 1] = 0
        if log_odds > 0 or work < 0:
            return seed + 1, work, count, log_odds, density
    return len(seeds), work, 0, 0.0, 0.0


@inner
def _grow(
    graph: _SearchedGraph, growing: _Growing, n_moves: int, least: float
) -> tuple[int, int, float, float]:
    """Make the best move until none gains. Returns how many are `near`, the work, log odds and density."""
    (indptr, indices, logs, kept, across), (sides, ties, tie_logs, near, is_near, moves) = graph, growing
    count = second = linked = reach = work = 0
    linked_logs, log_odds, pairs = 0.0, 0.0, 1.0
    for _ in range(4 * n_moves + 400):
        for move in range(n_moves):
            k, side = moves[move, 0], moves[move, 1]
            sign = -1 if sides[k] >= 0 else 1
            sides[k] = side if sign > 0 else -1
            count, second = count + sign, second + sign * side
            linked += sign * ties[k, side ^ across]
            linked_logs += sign * (ties[k, side ^ across] * logs[k] + tie_logs[k, side ^ across])
            for entry in range(indptr[k], indptr[k + 1]):
                u = indices[entry]
                ties[u, side] += sign
                tie_logs[u, side] += sign * logs[k]
                if not is_near[u]:
                    is_near[u], near[reach], reach = True, u, reach + 1
            work += indptr[k + 1] - indptr[k]
        if min(count - second, second if across else count) < _SMALLEST - across:
            return reach, work, 0.0, 0.0
        pairs = (count - second) * second if across else count * (count - 1) / 2
        density = min(max(linked / pairs, least), _MOST_DENSITY)
        present, absent, naming = np.log(density), np.log(1 - density), np.log(len(kept) / count)
        log_odds = linked * present - linked_logs + (pairs - linked) * absent - count * (naming + 1)
        n_moves, best_gain, work = 0, 1e-9, work + reach
        for place in range(reach):
            u = near[place]
            inside = sides[u] >= 0
            side = sides[u] if inside else across * (ties[u, 0] > ties[u, 1])
            other = side ^ across
            if inside or (ties[u, other] > 1 and kept[u] and indptr[u + 1] - indptr[u] <= _HUB_RATIO * count):
                surprise = max(ties[u, other] * (present - logs[u]) - tie_logs[u, other], 0.0)
                partners = (second if other else count - second) - (inside and not across)
                gain = surprise + (partners - ties[u, other]) * absent - naming
                # The start holds strays, which are dropped before they can draw others in.
                gain = -gain * 1e6 if inside else gain
                if gain > best_gain:
                    n_moves, best_gain, moves[0, 0], moves[0, 1] = 1, gain, u, side
        if not n_moves:
            break
    return reach, work, log_odds, linked / pairs


@inner
def _start(graph: _SearchedGraph, i: int, j: int, moves: IntArray) -> int:
    """Fill `moves` with a link's ends and their common neighbours or, with two sides, their other ones."""
    indptr, indices, _, kept, across = graph
    moves[0, 0], moves[0, 1], moves[1, 0], moves[1, 1], count = i, 0, j, across, 2
    limit = _HUB_RATIO * max(min(indptr[i + 1] - indptr[i], indptr[j + 1] - indptr[j]) // 4, _SMALLEST)
    if max(indptr[i + 1] - indptr[i], indptr[j + 1] - indptr[j]) > limit:
        return 0
    for side in range(1 + across):
        end, other = (j, i) if side == 0 else (i, j)
        place = indptr[other]
        for entry in range(indptr[end], indptr[end + 1]):
            k = indices[entry]
            while place < indptr[other + 1] - 1 and indices[place] < k:
                place += 1
            if (
                k != other
                and (indices[place] == k) != across
                and kept[k]
                and indptr[k + 1] - indptr[k] <= limit
            ):
                moves[count, 0], moves[count, 1], count = k, side, count + 1
    return count
