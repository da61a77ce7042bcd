"""Partner profiles: whom a vertex, or a set of vertices, is tied to.

The cosine of two profiles is how cell types are matched in connectomes, for example by NTAC (Schwartzman et
al., 2025). That method estimates the partners' types as it goes; here the caller gives them.
"""

import numpy as np
from scipy import sparse

from ...model.arrays import IntArray, Sparse
from ...model.graph import Graph
from .matrices import unit_rows


def partner_profiles(graph: Graph, rows: IntArray | Sparse, classes: IntArray, count: int = 0) -> Sparse:
    """For each row, the square root of the weight that ties it to each class of partner, at length 1.

    The product of two profiles is their cosine, from 0 to 1. The root keeps one strong tie from deciding it.
    Weights count by their size, and loops do not count.

    Parameters
    ----------
    rows
        Positions of vertices, or a (sets, vertices) matrix of 0 and 1 with a set in each row.
    classes
        A code from 0 for each vertex, or -1 to leave it out as a partner. `np.arange(graph.n_vertices)`
        makes each partner a class of its own.
    count
        The number of classes, where another graph has some that this one lacks.

    Returns
    -------
    A (rows, classes) matrix. In a directed graph it is twice as wide: the ties out, and then the ties in.

    Examples
    --------
    >>> graph = Graph.from_adjacency(np.array([[0, 0, 9, 16], [0, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]]))
    >>> partner_profiles(graph, np.array([0, 1]), np.array([-1, -1, 0, 1])).toarray().round(2)
    array([[0.6, 0.8, 0. , 0. ],
           [1. , 0. , 0. , 0. ]], dtype=float32)
    """
    return profiles_of_ties(ties_by_class(graph, rows, classes, count))


def ties_by_class(graph: Graph, rows: IntArray | Sparse, classes: IntArray, count: int = 0) -> Sparse:
    """The summed weights behind `partner_profiles`, which takes the same arguments."""
    size = graph.n_vertices
    if not sparse.issparse(rows):
        rows = sparse.csr_array((np.ones(len(rows)), (np.arange(len(rows)), rows)), shape=(len(rows), size))
    in_a_row = np.zeros(size, dtype=bool)
    in_a_row[sparse.csr_array(rows).indices] = True
    count = max(count, int(classes.max(initial=0)) + 1)

    def ties(tails: IntArray, heads: IntArray) -> Sparse:
        edges = np.flatnonzero(in_a_row[tails])
        edges = edges[(classes[heads[edges]] >= 0) & (tails[edges] != heads[edges])]
        entries = np.abs(graph.weights[edges]), (tails[edges], classes[heads[edges]])
        return sparse.csr_array(rows @ sparse.csr_array(entries, shape=(size, count)))

    leaving, entering = ties(graph.sources, graph.targets), ties(graph.targets, graph.sources)
    return sparse.csr_array(sparse.hstack([leaving, entering]) if graph.directed else leaving + entering)


def profiles_of_ties(ties: Sparse) -> Sparse:
    """The profiles for rows of summed weights, in whatever unit."""
    # Scaling by the largest first keeps the squares of extreme weights within range.
    largest = ties.data.max(initial=0) or 1
    profiles: Sparse = unit_rows((ties * (1e6 / largest)).sqrt())
    return profiles
