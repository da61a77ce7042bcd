"""What SNAP's and KONECT's edge lists say about themselves in the remarks at their top."""

import re
from collections.abc import Callable
from dataclasses import replace

from subnom_db.assembly.edges import Listing
from subnom_db.assembly.table import Table
from subnom_db.model.reading import ReadOptions

from .source import InputFile

_REMARKS = r"(?:[#%].*\n|\s*\n)*?"
_SNAP = re.compile(rf"(?i){_REMARKS}#\s*(un)?directed (?:\w+ )?(?:graph|network)\b")
_KONECT = re.compile(rf"{_REMARKS}%\s*(sym|asym|bip)\b")


def as_remarks_state(
    source: InputFile, grid: Table, options: ReadOptions, read: Callable[[Table, ReadOptions], Listing]
) -> Listing:
    """What `read` makes of the grid, with the options that the remarks give."""
    head = source.data[:4000].decode("utf-8-sig", "replace")
    if konect := _KONECT.match(head):
        width = grid.frame.width
        options = replace(
            options,
            layout="edges",
            weight=options.weight or ("column3" if width > 2 else None),
            time=options.time or ("column4" if width > 3 else None),
            bipartite=konect[1] == "bip" if options.bipartite is None else options.bipartite,
        )
        directed = konect[1] == "asym"
    elif snap := _SNAP.match(head):
        options, directed = replace(options, layout=options.layout or "edges"), not snap[1]
    else:
        return read(grid, options)
    listing = replace(read(grid, options), directed=directed, multigraph=bool(konect))
    return listing.noting(f"The file says that it is {'directed' if directed else 'undirected'}.")
