"""Any graph file, by its suffix."""

from pathlib import Path

from subnom_db.assembly.reading import assemble
from subnom_db.model.reading import Reading, ReadOptions

from .delimited import read_cells
from .grid import edge_header_test, node_header_test, with_header
from .source import Source
from .tables import listing_from_grid


def read_graph(path: Path, options: ReadOptions) -> Reading:
    listing = listing_from_grid(
        read_cells(Source.read(Path(path)), options, edge_header_test(options)), options
    )
    nodes = None
    if options.nodes is not None:
        nodes = with_header(read_cells(Source.read(Path(options.nodes)), options, node_header_test(options)))
    return assemble(listing, nodes, options)
