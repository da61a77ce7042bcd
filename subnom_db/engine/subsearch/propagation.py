"""Belief propagation for block models (Decelle, Krzakala, Moore and Zdeborová, 2011), as compiled loops.

A cell is a kind of link and the block at its far end. `towards[cell, a]`, times the weights of both ends,
is how often a vertex of block a has such a link to a given vertex.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..kernels.compiled import compiled, inner

LEFT_OUT, UNSURE = -1, -2
_NEGLIGIBLE = 1e-4
"""A message about a block is skipped below this."""


class LinkArrays(NamedTuple):
    """The arrays of `LabelledLinks`."""

    indptr: IntArray
    indices: IntArray
    kinds: IntArray
    numbers: IntArray
    types: IntArray


class SweepRates(NamedTuple):
    towards: FloatArray
    log_towards: FloatArray
    totals: FloatArray
    """[a, b]: the rate that missing links count against."""
    log_priors: FloatArray
    """[type, a]."""


class BeliefState(NamedTuple):
    weights: FloatArray
    beliefs: FloatArray
    labels: IntArray
    messages: FloatArray
    """The two ends of a link take turns, so one row serves both."""
    evidence: FloatArray
    """The log-likelihood of each vertex's links."""


class _Incoming(NamedTuple):
    """What one vertex has from its neighbours."""

    tally: FloatArray
    """Of the labelled ones, by cell."""
    cells: IntArray
    """Those that `tally` has used."""
    unsure: IntArray
    """The entries of the others, with their `messages`, and the `factors` that those give each block."""
    messages: FloatArray
    factors: FloatArray


def by_cell(table: FloatArray) -> FloatArray:
    """From [kind, a, b] to [cell, a]."""
    return np.ascontiguousarray(table.transpose(0, 2, 1).reshape(-1, table.shape[1]))


@compiled
def count_links(
    indptr: IntArray, indices: IntArray, kinds: IntArray, labels: IntArray, counts: FloatArray
) -> None:
    """Add each entry to `counts[kind, a, b]`."""
    for i in range(len(labels)):
        if labels[i] >= 0:
            for entry in range(np.uint32(indptr[i]), np.uint32(indptr[i + 1])):
                label = labels[np.uint32(indices[entry])]
                if label >= 0:
                    counts[kinds[entry], labels[i], label] += 1


def sweep(
    pairs: LinkArrays, rates: SweepRates, state: BeliefState, fresh: bool, certainty: float
) -> tuple[FloatArray, float]:
    """Update each vertex's beliefs in turn. Returns the expected links by [cell, a], and the log-likelihood.

    A vertex whose belief passes `certainty` takes a label and sends no messages, so a clear graph costs
    little. If `fresh`, no messages have been sent yet.
    """
    count, most = len(rates.totals), np.diff(pairs.indptr).max() + 1
    counts = np.zeros(rates.towards.shape)
    (messages, factors), (belief, spare) = np.empty((2, most, count)), np.empty((2, count))
    incoming = _Incoming(
        np.zeros(len(counts)), np.empty(most, np.uint32), np.empty(most, int), messages, factors
    )
    before = np.einsum("i,ia->a", state.weights, state.beliefs)
    volumes, field = before.copy(), rates.totals @ before
    likelihood = _sweep(
        pairs, rates, state, fresh, certainty, incoming, volumes, field, belief, spare, counts
    )
    # Neighbours were counted, on average, halfway through the change in their blocks' volumes.
    growth = 2 * (volumes + 1e-9) / (volumes + before + 2e-9)
    return counts * np.resize(growth, len(counts))[:, None], likelihood + volumes @ field / 2


@partial(compiled, _nrt=False)
def _sweep(
    pairs: LinkArrays,
    rates: SweepRates,
    state: BeliefState,
    fresh: bool,
    certainty: float,
    incoming: _Incoming,
    volumes: FloatArray,
    field: FloatArray,
    belief: FloatArray,
    spare: FloatArray,
    counts: FloatArray,
) -> float:
    count, likelihood = len(belief), 0.0
    for i in range(len(state.labels)):
        if state.labels[i] == LEFT_OUT:
            continue
        for a in range(count):
            belief[a] = rates.log_priors[pairs.types[i], a] - state.weights[i] * field[a]
        n_cells, n_unsure = _gather(pairs, state.labels, i, count, incoming)
        _weigh_labels(rates, incoming, n_cells, belief)
        if n_unsure:
            _weigh_messages(pairs, rates, state, i, fresh, incoming, n_unsure, belief, spare)
        state.labels[i], state.evidence[i] = _decide(belief, certainty)
        for a in range(count):
            change = state.weights[i] * (belief[a] - state.beliefs[i, a])
            state.beliefs[i, a] = belief[a]
            if change != 0:
                volumes[a] += change
                for b in range(count):
                    field[b] += change * rates.totals[b, a]
        # Bethe's estimate takes each link's own term away once, half from either end.
        likelihood += (
            state.evidence[i] - _count_labels(rates, incoming, n_cells, state.labels[i], belief, counts) / 2
        )
        if n_unsure:
            likelihood -= _send_to_unsure(pairs, rates, state, incoming, n_unsure, belief, spare, counts) / 2
        if state.labels[i] == UNSURE:
            _send_to_labelled(pairs, rates, state, i, belief, spare)
    return likelihood


@inner
def _gather(pairs: LinkArrays, labels: IntArray, i: int, count: int, incoming: _Incoming) -> tuple[int, int]:
    """Tally the labels of vertex i's neighbours, and list the entries of those without one."""
    n_cells = n_unsure = 0
    for entry in range(np.uint32(pairs.indptr[i]), np.uint32(pairs.indptr[i + 1])):
        label = labels[np.uint32(pairs.indices[entry])]
        if label >= 0:
            cell = np.uint32(pairs.kinds[entry] * count + label)
            incoming.cells[n_cells] = cell
            n_cells += incoming.tally[cell] == 0
            incoming.tally[cell] += 1
        elif label == UNSURE:
            incoming.unsure[n_unsure] = entry
            n_unsure += 1
    return n_cells, n_unsure


@inner
def _weigh_labels(rates: SweepRates, incoming: _Incoming, n_cells: int, logs: FloatArray) -> None:
    for place in range(n_cells):
        cell = incoming.cells[place]
        for a in range(len(logs)):
            logs[a] += incoming.tally[cell] * rates.log_towards[cell, a]


@inner
def _weigh_messages(
    pairs: LinkArrays,
    rates: SweepRates,
    state: BeliefState,
    i: int,
    fresh: bool,
    incoming: _Incoming,
    n_unsure: int,
    logs: FloatArray,
    product: FloatArray,
) -> None:
    count = len(logs)
    for a in range(count):
        product[a] = 1.0
    for u in range(n_unsure):
        entry = incoming.unsure[u]
        j, first = pairs.indices[entry], pairs.kinds[entry] * count
        for a in range(count):
            incoming.messages[u, a] = (
                state.beliefs[j, a] if fresh and j > i else state.messages[pairs.numbers[entry], a]
            )
            incoming.factors[u, a] = 0.0
        for b in range(count):
            message = incoming.messages[u, b]
            if message > _NEGLIGIBLE:
                for a in range(count):
                    incoming.factors[u, a] += message * rates.towards[first + b, a]
        for a in range(count):
            product[a] *= incoming.factors[u, a]
        # A logarithm is dear, so it is taken only before the product could underflow.
        if u % 12 == 11 or u == n_unsure - 1:
            for a in range(count):
                logs[a], product[a] = logs[a] + np.log(product[a]), 1.0


@inner
def _decide(belief: FloatArray, certainty: float) -> tuple[int, float]:
    """Turn logarithms into a belief. Returns its label, and the logarithm of its total."""
    best = 0
    for a in range(len(belief)):
        best = a if belief[a] > belief[best] else best
    peak, total = belief[best], 0.0
    for a in range(len(belief)):
        belief[a] = np.exp(belief[a] - peak) if belief[a] > peak - 16 else 0.0
        total += belief[a]
    sure = certainty * total < 1
    for a in range(len(belief)):
        belief[a] = 1.0 * (a == best) if sure else belief[a] / total
    return best if sure else UNSURE, peak + np.log(total)


@inner
def _count_labels(
    rates: SweepRates, incoming: _Incoming, n_cells: int, label: int, belief: FloatArray, counts: FloatArray
) -> float:
    """Count the links to labelled neighbours, and clear their tally. Returns their own log-likelihood."""
    own = 0.0
    for place in range(n_cells):
        cell = incoming.cells[place]
        tally, incoming.tally[cell] = incoming.tally[cell], 0
        if label >= 0:
            counts[cell, label] += tally
            own += tally * rates.log_towards[cell, label]
        else:
            total = 0.0
            for a in range(len(belief)):
                counts[cell, a] += tally * belief[a]
                total += belief[a] / rates.towards[cell, a]
            own -= tally * np.log(total)
    return own


@inner
def _send_to_unsure(
    pairs: LinkArrays,
    rates: SweepRates,
    state: BeliefState,
    incoming: _Incoming,
    n_unsure: int,
    belief: FloatArray,
    cavity: FloatArray,
    counts: FloatArray,
) -> float:
    """Send unsure neighbours the belief without their part. The rest is as in `_count_labels`."""
    count, own = len(belief), 0.0
    for u in range(n_unsure):
        entry = incoming.unsure[u]
        for a in range(count):
            cavity[a] = belief[a] / incoming.factors[u, a]
        own -= np.log(_send(cavity, state.messages, pairs.numbers[entry]))
        for b in range(count):
            message, cell = incoming.messages[u, b], pairs.kinds[entry] * count + b
            if message > _NEGLIGIBLE:
                for a in range(count):
                    counts[cell, a] += cavity[a] * message * rates.towards[cell, a]
    return own


@inner
def _send_to_labelled(
    pairs: LinkArrays, rates: SweepRates, state: BeliefState, i: int, belief: FloatArray, cavity: FloatArray
) -> None:
    for entry in range(pairs.indptr[i], pairs.indptr[i + 1]):
        label = state.labels[pairs.indices[entry]]
        if label >= 0:
            for a in range(len(belief)):
                cavity[a] = belief[a] / rates.towards[pairs.kinds[entry] * len(belief) + label, a]
            _send(cavity, state.messages, pairs.numbers[entry])


@inner
def _send(cavity: FloatArray, messages: FloatArray, number: int) -> float:
    total = 0.0
    for a in range(len(cavity)):
        total += cavity[a]
    for a in range(len(cavity)):
        messages[number, a] = cavity[a] / total
    return total
