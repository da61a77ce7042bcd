"""A file that is read in pieces gives what it gives when read whole."""

import gzip
import random

import pytest

from subnom_db.loaders import folders, graphs, pieces, source
from subnom_db.model.errors import InputError
from subnom_db.model.packed import pack_graph


def lines(form, **late):
    """300 rows, of which the last ten use the `late` values."""
    rng = random.Random(0)
    for row in range(300):
        values = {"a": rng.randrange(40), "b": rng.randrange(40), "w": rng.randrange(1, 9), "note": "ok"}
        yield form.format(row=row, **values | (late if row >= 290 else {}))


FILES = {
    "plain": (True, ["source,target,weight", *lines("{a},{b},{w}")]),
    "typed": (
        True,
        ["Report", "", "from;to;:TYPE;amount;time", *lines("p{a};p{b};T{w};{w},5;17000{row:05}")],
    ),
    "snap": (True, ["# Directed graph: web", "# FromNodeId\tToNodeId", *lines("{a}\t{b}")]),
    "late codes": (True, ["source,target,zip", *lines("{a},{b},{w}", a="007", w="01")]),
    "late remarks": (True, ["source,target", *lines("{a},{b}"), "", "# more", "source,target", "1,2"]),
    "late clash": (True, ["user_id,item_id", *lines("{a},10{b}", a=101)]),
    "late gap": (True, ["source,target,weight", "", *lines("{a},{b},{w}", w="")]),
    "late NA": (False, ["source,target,note", *lines("{a},{b},{note}", note="NA")]),
    "late field": (False, ["source,target", *lines("{a},{b}", b="1,2")]),
    "quoted lines": (False, ["source,target,note", *lines('{a},{b},"' + "\n" * 20 + '{note}"')]),
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(("in_pieces", "rows"), FILES.values(), ids=FILES)
def test_pieces_read_as_the_whole_file_does(read, monkeypatch, in_pieces, rows, packed):
    def outcome():
        data = "\n".join(rows).encode()
        try:
            reading = read(gzip.compress(data), "edges.csv.gz") if packed else read(data)
        except InputError as error:
            return str(error)
        return pack_graph(reading.graph), reading.notes

    whole, read_whole, usual = outcome(), [], graphs.read_cells
    monkeypatch.setattr(graphs, "read_cells", lambda *given: read_whole.append(1) or usual(*given))
    monkeypatch.setattr(folders, "PIECE_BYTES", 100)
    monkeypatch.setattr(source, "PIECE_BYTES", 500)
    monkeypatch.setattr(pieces, "_HEAD_BYTES", 400)
    assert outcome() == whole
    assert bool(read_whole) != in_pieces
