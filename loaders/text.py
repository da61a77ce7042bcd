"""Regular expressions over a whole file. Polars' take linear time, and far less than Python's."""

import polars as pl


def contains(text: str, pattern: str) -> bool:
    return bool(pl.Series([text]).str.contains(pattern)[0])


def substitute(text: str, pattern: str, replacement: str) -> str:
    return str(pl.Series([text]).str.replace_all(pattern, replacement)[0])


def count_matches(text: str, pattern: str) -> int:
    return int(pl.Series([text]).str.count_matches(pattern)[0])
