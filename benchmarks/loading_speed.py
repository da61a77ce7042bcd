"""Reading each format, beside the libraries that read the same file."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import igraph
import networkx as nx
import numpy as np
import polars as pl
from scipy import io, sparse

from subnom_db.loaders.graphs import read_graph
from subnom_db.loaders.writers import write_graph
from subnom_db.model.graph import Graph
from subnom_db.model.reading import ReadOptions

from .harness import Table, seconds

Reader = Callable[[Path], Any]

SIZES = (10_000, 1_000_000)
# Writing the workbook, and networkx's reading of GEXF, would take most of a minute at full size.
SAMPLED = {"xlsx": 200_000, "gexf": 100_000}


def _draw(edges: int, vertices: int) -> Any:
    rng = np.random.default_rng(0)
    cells = rng.choice(vertices * vertices, edges, replace=False)
    return sparse.coo_array((rng.integers(1, 999, edges) / 10, np.divmod(cells, vertices)), (vertices,) * 2)


def _edge_table(matrix: Any, prefix: str = "") -> pl.DataFrame:
    frame = pl.DataFrame({"source": matrix.row, "target": matrix.col, "weight": matrix.data})
    return (
        frame.with_columns(pl.col("source", "target").cast(pl.String).str.replace("^", prefix))
        if prefix
        else frame
    )


def _export(matrix: Any, path: Path) -> None:
    write_graph(Graph.from_adjacency(matrix), path, replace=True)


def _by_igraph(matrix: Any, path: Path) -> None:
    ends = np.c_[matrix.row, matrix.col].tolist()
    igraph.Graph(matrix.shape[0], ends, True, edge_attrs={"weight": matrix.data.tolist()}).write(str(path))


def _table_to_matrix(frame: pl.DataFrame) -> Any:
    ends = pl.concat([frame[:, 0], frame[:, 1]])
    if ends.dtype == pl.String:
        ends = ends.cast(pl.Categorical).to_physical()
    return sparse.csr_array((frame[:, 2].to_numpy(), tuple(ends.to_numpy().reshape(2, -1))))


def _spaces(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator=" ", has_header=False)


def _dense(path: Path) -> Any:
    return pl.read_csv(path, has_header=False).to_numpy()


# File name: how to write it, the library, its reader, and what makes a graph of what that returns.
FORMATS: dict[str, tuple[Callable[[Any, Path], Any], str, Reader, Callable[[Any], Any] | None]] = {
    "numbers.csv": (lambda m, p: _edge_table(m).write_csv(p), "polars", pl.read_csv, _table_to_matrix),
    "names.csv": (lambda m, p: _edge_table(m, "user").write_csv(p), "polars", pl.read_csv, _table_to_matrix),
    "spaces.txt": (
        lambda m, p: _edge_table(m).write_csv(p, separator=" ", include_header=False),
        "polars",
        _spaces,
        _table_to_matrix,
    ),
    "edges.parquet": (
        lambda m, p: _edge_table(m).write_parquet(p),
        "polars",
        pl.read_parquet,
        _table_to_matrix,
    ),
    "edges.xlsx": (lambda m, p: _edge_table(m).write_excel(p), "polars", pl.read_excel, _table_to_matrix),
    "dense.csv": (
        lambda m, p: pl.from_numpy(m.toarray()).write_csv(p, include_header=False),
        "polars",
        _dense,
        sparse.csr_array,
    ),
    "dense.npy": (lambda m, p: np.save(p, m.toarray()), "numpy", np.load, sparse.csr_array),
    "sparse.npz": (lambda m, p: sparse.save_npz(p, m.tocsr()), "scipy", sparse.load_npz, None),
    "sparse.mat": (
        lambda m, p: io.savemat(p, {"A": m.tocsc()}, do_compression=True),
        "scipy",
        io.loadmat,
        None,
    ),
    "sparse.mtx": (lambda m, p: io.mmwrite(p, m), "scipy", io.mmread, sparse.csr_array),
    "graph.graphml": (_by_igraph, "igraph", igraph.read, None),
    "graph.gml": (_by_igraph, "igraph", igraph.read, None),
    "graph.net": (_by_igraph, "igraph", igraph.read, None),
    "graph.gexf": (_export, "networkx", nx.read_gexf, None),
}


def measure(name: str, edges: int, folder: Path) -> list[object]:
    write, library, parse, finish = FORMATS[name]
    path = folder / name
    edges = min(edges, SAMPLED.get(path.suffix[1:], edges))
    write(_draw(edges, int((2 * edges) ** 0.5) if name.startswith("dense") else edges // 10), path)
    repeats = 1 if (edges > 10_000 and library in ("igraph", "networkx")) or path.suffix == ".xlsx" else 5
    ours = seconds(lambda: read_graph(path, ReadOptions()), repeats)
    parsing = seconds(lambda: parse(path), repeats)
    whole = parsing if finish is None else seconds(lambda: finish(parse(path)), repeats)
    path.unlink()
    return [name, edges, 1000 * ours, library, 1000 * whole, ours / whole, ours / parsing]


def run() -> list[Table]:
    method = (
        "A random weighted directed graph with ten edges a vertex; the dense files are half full. Times are "
        "in one process with the libraries imported, and leave out the write to Neo4j. The library reads the "
        "file into a graph: its own, or a scipy CSR matrix. The last column compares with parsing alone, "
        "which for tables and arrays gives no graph. Only subnom-db checks the file, keeps ids as text and "
        "works out the direction. The workbook and the GEXF file stop short of a million edges."
    )
    columns = ["File", "Edges", "subnom-db, ms", "Library", "Library, ms", "Ratio", "Ratio to parsing alone"]
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(name, edges, Path(folder)) for edges in SIZES for name in FORMATS]
    return [Table("Reading graph files", method, columns, rows)]
