"""Whether listed edges are directed, and which of them only repeat another."""

from dataclasses import replace

import numpy as np

from ..model.arrays import Column, IntArray
from .edges import Listing

# Matrices computed in single precision are symmetric only this far.
_SAME_WEIGHT = 1e-6


def settle_direction(listing: Listing, asked: bool | None) -> Listing:
    """Set `directed` from the user's wish, else the origin's word, else the edges themselves."""
    if asked or (asked is None and listing.directed):
        return replace(listing, directed=True)
    keys = _keys(listing, listing.sources, listing.targets)
    ordered = np.sort(keys)
    steps = ordered[1:] ^ ordered[:-1]
    repeats, reciprocal = np.count_nonzero(steps == 0), np.count_nonzero(steps == 1)
    undirected = replace(listing, directed=False)
    if (repeats or reciprocal) and (once := _listed_once(listing, keys, repeats, reciprocal)):
        return once
    if asked is None and listing.arcs_unless_symmetric:
        return replace(listing, directed=True).noting("Read as directed: the matrix is not symmetric.")
    if reciprocal and asked is None and listing.directed is None:
        return replace(listing, directed=True).noting(
            f"Read as directed: {reciprocal:,} pairs are listed both ways, and the list is not symmetric. "
            "`directed=False` overrides that."
        )
    if reciprocal and listing.directed is not False:
        return _heavier_direction(undirected, keys).noting(
            f"Of {reciprocal:,} pairs that are listed both ways, the heavier direction is kept."
        )
    if asked is None and listing.directed is None:
        undirected = undirected.noting(
            "Read as undirected: no pair is listed both ways. `directed` overrides that."
        )
    if repeats + reciprocal:
        return undirected.noting(f"{repeats + reciprocal:,} edges repeat a pair; their weights add up.")
    return undirected


def _keys(listing: Listing, sources: IntArray, targets: IntArray) -> IntArray:
    """One number per edge: its unordered pair, and in the last bit which way round it is listed."""
    keys: Column = np.minimum(sources, targets).astype(np.int64)
    keys *= len(listing.ids)
    keys += np.maximum(sources, targets)
    keys <<= 1
    keys |= sources > targets
    return keys


def _listed_once(listing: Listing, keys: IntArray, repeats: int, reciprocal: int) -> Listing | None:
    """The edges without their copies, if every one of them has exactly one."""
    loops = listing.sources == listing.targets
    links = np.flatnonzero(~loops)
    if 2 * (repeats + reciprocal) < len(links) or len(links) % 2 or not len(links):
        return None
    if not reciprocal and (len(links) < 6 or listing.multigraph):
        return None
    if reciprocal:
        first, second = (links[keys[links] & 1 == way] for way in (0, 1))
        if len(first) != len(second):
            return None
        first, second = (_by_key(listing, keys, half, bool(repeats)) for half in (first, second))
    else:
        first, second = _by_key(listing, keys, links, True).reshape(-1, 2).T
        if len(np.unique(keys[first])) < len(first):
            return None
    if not _are_copies(listing, keys, first, second):
        return None
    kept = np.ones(len(keys), dtype=bool)
    kept[np.maximum(first, second)] = False
    ordered_loops = _by_key(listing, keys, np.flatnonzero(loops), True)
    if len(ordered_loops) % 2 == 0 and _are_copies(listing, keys, ordered_loops[::2], ordered_loops[1::2]):
        kept[ordered_loops[1::2]] = False
    once = replace(listing.keep(kept), directed=False)
    return once.noting("Read as undirected: every edge is listed twice, and counts once.")


def _by_key(listing: Listing, keys: IntArray, edges: IntArray, ties: bool) -> IntArray:
    columns = [
        column[edges] for column in ((listing.weights, *_distinctions(listing), keys) if ties else [keys])
    ]
    order: IntArray = np.lexsort(columns) if ties else np.argsort(columns[0])
    return edges[order]


def _distinctions(listing: Listing) -> list[Column]:
    """What makes two edges between the same vertices different, whatever their weights."""
    types = [] if listing.edge_types is None else [listing.edge_types.codes]
    return types + ([] if listing.time_name is None else [listing.edge_properties[listing.time_name]])


def _are_copies(listing: Listing, keys: IntArray, first: IntArray, second: IntArray) -> bool:
    return (
        np.array_equal(keys[first] >> 1, keys[second] >> 1)
        and np.allclose(listing.weights[first], listing.weights[second], rtol=_SAME_WEIGHT, atol=0)
        and all(np.array_equal(each[first], each[second], equal_nan=True) for each in _distinctions(listing))
    )


def _heavier_direction(listing: Listing, keys: IntArray) -> Listing:
    for column in _distinctions(listing):
        pairs, codes = (np.unique(values, return_inverse=True)[1] for values in (keys >> 1, column))
        keys = (pairs * (codes.max() + 1) + codes) << 1 | keys & 1
    arcs, arc_of = np.unique(keys, return_inverse=True)
    totals = np.abs(np.bincount(arc_of, listing.weights))
    forward = np.flatnonzero(arcs[1:] ^ arcs[:-1] == 1)
    dropped = np.zeros(len(arcs), dtype=bool)
    dropped[forward + (totals[forward] >= totals[forward + 1])] = True
    return listing.keep(~dropped[arc_of])
