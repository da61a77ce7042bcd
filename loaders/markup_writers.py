"""GraphML and GEXF, written a column at a time."""

from collections.abc import Sequence
from typing import IO
from xml.sax.saxutils import quoteattr

import polars as pl

from subnom_db.model.errors import InputError

from .source import WRITTEN_BY

_PROLOG = f'<?xml version="1.0" encoding="UTF-8"?>\n<!-- {WRITTEN_BY} -->\n'
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_ROWS_AT_ONCE = 100_000


def write_graphml(file: IO[bytes], edges: pl.DataFrame, nodes: pl.DataFrame, directed: bool) -> None:
    _check(edges, nodes)
    node_keys, edge_keys = _keys("n", nodes, 1), _keys("e", edges, 2)
    file.write(f'{_PROLOG}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'.encode())
    for owner, keys in (("node", node_keys), ("edge", edge_keys)):
        for key, name, kind in keys:
            file.write(f'<key id="{key}" for="{owner}" attr.name={name} attr.type="{kind}"/>\n'.encode())
    file.write(f'<graph edgedefault="{"directed" if directed else "undirected"}">\n'.encode())
    data = '<data key="{key}">{{}}</data>'
    _write_rows(file, nodes, [pl.format('<node id="{}">', _cell(0)), *_values(data, node_keys, 1)], "</node>")
    opening = pl.format('<edge source="{}" target="{}">', _cell(0), _cell(1))
    _write_rows(file, edges, [opening, *_values(data, edge_keys, 2)], "</edge>")
    file.write(b"</graph>\n</graphml>\n")


def write_gexf(file: IO[bytes], edges: pl.DataFrame, nodes: pl.DataFrame, directed: bool) -> None:
    _check(edges, nodes)
    node_keys, edge_keys = _keys("n", nodes, 1), _keys("e", edges, 3)
    file.write(f'{_PROLOG}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'.encode())
    file.write(f'<graph defaultedgetype="{"directed" if directed else "undirected"}">\n'.encode())
    for owner, keys in (("node", node_keys), ("edge", edge_keys)):
        declared = "".join(f'<attribute id="{key}" title={name} type="{kind}"/>' for key, name, kind in keys)
        file.write(f'<attributes class="{owner}">{declared}</attributes>\n'.encode() if keys else b"")
    value = '<attvalue for="{key}" value="{{}}"/>'

    def values(keys: Sequence[tuple[str, str, str]], first: int) -> list[pl.Expr]:
        return [pl.lit("<attvalues>"), *_values(value, keys, first), pl.lit("</attvalues>")] if keys else []

    file.write(b"<nodes>\n")
    opening = pl.format('<node id="{}" label="{}">', _cell(0), _cell(0))
    _write_rows(file, nodes, [opening, *values(node_keys, 1)], "</node>")
    file.write(b"</nodes>\n<edges>\n")
    numbered = edges.with_columns(pl.int_range(pl.len()).alias("\0"))
    opening = pl.format(
        '<edge id="{}" source="{}" target="{}" weight="{}">', *map(_cell, (edges.width, 0, 1, 2))
    )
    _write_rows(file, numbered, [opening, *values(edge_keys, 3)], "</edge>")
    file.write(b"</edges>\n</graph>\n</gexf>\n")


def _check(*frames: pl.DataFrame) -> None:
    for frame in frames:
        for cells in (pl.Series(frame.columns), *frame):
            if cells.dtype == pl.String and (unfit := cells.str.contains(_NOT_XML)).any():
                raise InputError(
                    f"{cells.filter(unfit)[0][:60]!r} holds a control character, which XML cannot. "
                    "Export to .parquet instead."
                )


def _keys(prefix: str, frame: pl.DataFrame, first: int) -> list[tuple[str, str, str]]:
    """The key, quoted name and type of each column from the `first`."""
    return [
        (f"{prefix}{place}", quoteattr(name), _type_name(dtype))
        for place, (name, dtype) in enumerate(list(frame.schema.items())[first:])
    ]


def _type_name(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "long" if dtype.is_integer() else "double"
    return "boolean" if dtype == pl.Boolean else "string"


def _cell(place: int) -> pl.Expr:
    return pl.nth(place).cast(pl.String).str.replace_many(_ESCAPES)


def _values(template: str, keys: Sequence[tuple[str, str, str]], first: int) -> list[pl.Expr]:
    """An element for each column, or null where the value is missing."""
    return [
        pl.format(template.format(key=key), _cell(place)) for place, (key, _, _) in enumerate(keys, first)
    ]


def _write_rows(file: IO[bytes], frame: pl.DataFrame, parts: Sequence[pl.Expr], closing: str) -> None:
    line = pl.concat_str([*parts, pl.lit(closing + "\n")], ignore_nulls=True)
    for rows in frame.iter_slices(_ROWS_AT_ONCE):
        file.write(rows.select(line.str.join("")).item().encode())
