"""Draw a graph from a block model, into the database or into files."""

from dataclasses import replace as with_fields
from os import PathLike
from pathlib import Path

import numpy as np

from ...engine.simulate.draw import Draw, draw
from ...engine.simulate.models import BlockModel
from ...model.arrays import Column
from ...model.graph import Graph
from ...model.records import GraphRecord
from ...store.connection import Store
from ..loading.saving import save_graph


def simulate(
    store: Store,
    name: str,
    model: BlockModel | Draw,
    *,
    directed: bool = False,
    seed: int = 0,
    replace: bool = False,
    discard_verdicts: bool = False,
) -> GraphRecord:
    """Store a draw of a block model, with its true blocks as the given hierarchy.

    Parameters
    ----------
    name
        The new graph's name.
    model
        The model, or a graph that was already drawn from one.
    directed
        Whether the edges have a direction.
    seed
        Fixes the draw.
    replace
        Replace a graph of that name, and the queries on it.
    discard_verdicts
        Go ahead even if those queries have verdicts.

    Returns
    -------
    GraphRecord
        The stored graph.

    Examples
    --------
    >>> from subnom_db.engine.simulate.models import planted
    >>> db.simulate("three-groups", planted([20, 20, 20], 0.5, 0.05), replace=True).vertices
    60
    """
    drawn = model if isinstance(model, Draw) else draw(model, directed=directed, seed=seed)
    return save_graph(
        store, name, with_truth(drawn), drawn.hierarchy, replace=replace, discard_verdicts=discard_verdicts
    )


def write_draw(drawn: Draw, path: str | PathLike[str], *, replace: bool = False) -> list[Path]:
    """Write the graph and its truth in the format of the suffix, and return the files written."""
    from ...loaders.writers import write_graph

    paths = write_graph(with_truth(drawn), Path(path), replace=replace)
    return paths


def with_truth(drawn: Draw) -> Graph:
    """The graph, with each vertex's block at each level, and its motif if any, as properties."""
    levels, size = drawn.hierarchy.level_names, drawn.graph.n_vertices
    names = [*levels, "motif"] if drawn.motifs else levels
    columns: dict[str, Column] = {name: np.full(size, None, dtype=object) for name in names}
    for path, members in drawn.hierarchy.blocks.items():
        if path:
            columns[levels[len(path) - 1]][members] = path[-1]
        if path in drawn.motifs:
            columns["motif"][members] = str(drawn.motifs[path] + 1)
    return with_fields(drawn.graph, properties={**columns, **drawn.graph.properties})
