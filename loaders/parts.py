"""What several files are to each other: scans, parts of one graph, or the same edges twice."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from pathlib import Path

import polars as pl

from subnom_db.assembly import names
from subnom_db.assembly.edges import Listing
from subnom_db.assembly.headings import START
from subnom_db.assembly.merging import files_named
from subnom_db.model.errors import InputError
from subnom_db.model.reading import ReadOptions
from subnom_db.model.types import TYPE

from .folders import Entry, is_container

Headings = Mapping[Entry, list[str] | None]
"""For each file of edges, its first row if it is a table."""

_SCAN_WORDS = {"sub", "subj", "subject", "scan", "ses", "session", "run"}
_MOSTLY = 0.9


def are_scans(given: Sequence[Path], edges: Headings, nodes: Sequence[Entry], options: ReadOptions) -> bool:
    """Whether each file is a graph of its own. Scans are alike, and typed files are parts of one graph."""
    if options.scans is not None:
        return options.scans
    if all(entry.is_part for entry in edges):
        return False
    if options.connectome:
        found = len(edges) > 1 or any(map(Path.is_dir, given))
    else:
        found = len(edges) > 1 and any(map(is_container, given)) and _look_like_scans(edges, nodes, options)
    if found and not any(entry.named_as_nodes and entry.subject for entry in nodes) and _count_from_0(edges):
        raise InputError(
            f"{files_named([entry.path.name for entry in edges])} could be the parts of one table, as Dask "
            "numbers them, or each a graph of its own. Say which with `scans=False` or `scans`."
        )
    return found


def check_listed_once(edges: Headings, read: Callable[[Entry], Listing]) -> None:
    """Refuse a table beside its own summary, such as neuPrint's connections by region and in total."""
    tables = {tuple(row): entry for entry, row in edges.items() if row and START not in row}
    for (few, summary), (more, detail) in permutations(tables.items(), 2):
        if set(few) < set(more) and _sums_up(read(summary), read(detail)):
            raise InputError(
                f"{summary.path} and {detail.path} list the same pairs, the second in more rows, so each "
                "would count twice. Load one of them, with any table of vertices as `nodes`."
            )


def _look_like_scans(edges: Headings, nodes: Sequence[Entry], options: ReadOptions) -> bool:
    if any(START in (row or ()) for row in edges.values()):
        return False
    owners = {(entry.path.parent, entry.subject) for entry in edges}
    if len(nodes) > 1:
        return all((entry.path.parent, entry.subject) in owners or not entry.subject for entry in nodes)
    named = {tuple(row) for row in edges.values() if row and all(map(names.is_heading, row[:2]))}
    typed = options.vertex_type or options.edge_type or any(TYPE in row for row in named)
    return len(named) < 2 and not typed


def _count_from_0(edges: Headings) -> bool:
    """Whether these are edge lists whose names differ only in a number, from 0 up, and name no scan."""
    rows = list(edges.values())
    if len(rows) < 2 or not rows[0] or any(row != rows[0] for row in rows) or len(rows[0]) > 100:
        return False
    stems = [re.fullmatch(r"(.*?)(\d+)(\D*)", entry.stem) for entry in edges]
    frames = {stem and (stem[1], stem[3]) for stem in stems}
    numbers = sorted(int(stem[2]) for stem in stems if stem)
    says_scan = not _SCAN_WORDS.isdisjoint(names.words(next(iter(edges)).stem))
    return len(frames) == 1 and numbers == list(range(len(rows))) and not says_scan


def _sums_up(summary: Listing, detail: Listing) -> bool:
    first, second = (
        pl.DataFrame(
            {"source": each.ids.gather(each.sources), "target": each.ids.gather(each.targets)}
        ).unique()
        for each in (summary, detail)
    )
    shared = first.join(second, on=first.columns).height
    return len(detail.sources) > second.height and shared >= _MOSTLY * max(first.height, second.height)
