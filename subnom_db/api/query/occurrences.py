"""Count or stream every exact occurrence of a pattern or an example, without ranking or storing them."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack

import msgspec

from ...engine.limits import EXACT_STEPS
from ...model.address import Address
from ...model.errors import InputError
from ...model.files import writing
from ...model.graph import Graph
from ...model.records import Example
from ...model.requests import OccurrencesRequest, with_keywords
from ...model.text import counted, for_spreadsheet
from ...store.connection import Store
from ..sources.outliers import cleaned_sources
from .examples import as_examples
from .found import free_vertices
from .labels import with_shared_types
from .memory import search_in_memory, with_pattern
from .nominate import Scopes
from .pipeline import Search
from .settings import as_scopes, query_settings

if TYPE_CHECKING:
    from ...engine.patterns.distinct import MatchBatch
    from ...engine.patterns.matcher import Matches

StreamFormat = Literal["csv", "json", "jsonl"]
_ROWS_AT_ONCE = 10_000


class Occurrence(NamedTuple):
    """One set of vertices that holds a pattern or an example."""

    members: list[str]
    """Their ids: in the order of the pattern's vertices, unless a COLLECT adds some."""
    mapping: dict[str, str]
    """The id that stands for each named vertex of the pattern, or for each vertex of the example."""


@dataclass(frozen=True)
class OccurrenceCount:
    """How many sets of vertices hold a pattern or an example."""

    occurrences: int
    complete: bool
    """If not, the search was cut off, and there are at least so many."""


class OccurrenceStream:
    """Occurrences that are found as they are asked for, in constant memory. Each use searches afresh.

    Attributes
    ----------
    total : int
        How many the latest use has found.
    complete : bool
        Whether it found all there are.
    """

    def __init__(self, search: Search, examples: Sequence[Example], max_steps: int) -> None:
        if not examples:
            raise InputError("Give a pattern or an example to look for.")
        if len({scope.graph for scope in search.scopes}) > 1:
            raise InputError("Occurrences are listed or counted in one graph at a time.")
        self.total, self.complete, self.notes = 0, False, list[str]()
        self._graph: Graph = search.whole_scope(search.scopes[0]).host
        self._names: dict[str, None] = {}
        self._searches = [
            self._matches(search, scope, example, max_steps)
            for scope in search.scopes
            for example in examples
        ]

    def __iter__(self) -> Iterator[Occurrence]:
        return chain.from_iterable(self._chunks())

    def count(self) -> OccurrenceCount:
        """Count them, which is far quicker than listing them.

        Returns
        -------
        OccurrenceCount
            `occurrences`, and whether the count is `complete`.

        Examples
        --------
        >>> occurrences([("a", "b"), ("b", "c")], pattern="()--()").count()
        OccurrenceCount(occurrences=2, complete=True)
        """
        return OccurrenceCount(sum(map(len, self._batches())), self.complete)

    def write(self, path: str | PathLike[str], *, replace: bool = False) -> OccurrenceCount:
        """Write them all to a file, which appears only once it is whole.

        Parameters
        ----------
        path
            Ends in .csv, .json or .jsonl.
        replace
            Write over a file that is there.

        Returns
        -------
        OccurrenceCount
            How many were written.

        Examples
        --------
        >>> occurrences([("a", "b"), ("b", "c")], pattern="()--()").write("pairs.csv").occurrences
        2
        """
        ending: Any = Path(path).suffix.lower().removeprefix(".")
        if ending not in ("csv", "json", "jsonl"):
            raise InputError(f"Name a file that ends in .csv, .json or .jsonl, not {Path(path).name}.")
        with writing(Path(path), replace=replace) as (draft,), draft.open("wb") as file:
            file.writelines(self.encoded(ending))
        return OccurrenceCount(self.total, self.complete)

    def encoded(self, form: StreamFormat) -> Iterator[bytes]:
        """The text of a file, a piece at a time.

        Parameters
        ----------
        form
            CSV has `members` and a column for each name. A JSON row has `members` and `mapping`.

        Returns
        -------
        Iterator of bytes
            In UTF-8.

        Examples
        --------
        >>> b"".join(occurrences([("a", "b")], pattern="(x {id: 'b'})--()").encoded("jsonl"))
        b'{"members":["b","a"],"mapping":{"x":"b"}}\\n'
        """
        # A pattern that is refused must leave no heading behind.
        chunks = self._chunks()
        chunks = chain([next(chunks, [])], chunks)
        if form == "csv":
            yield csv_bytes([["members", *map(for_spreadsheet, self._names)]])
            yield from map(self._as_csv, chunks)
            return
        encoder, opening = msgspec.json.Encoder(), b"[\n"
        for chunk in filter(None, chunks):
            lines = encoder.encode_lines(
                [{"members": each.members, "mapping": each.mapping} for each in chunk]
            )
            yield lines if form == "jsonl" else opening + lines[:-1].replace(b"\n", b",\n")
            opening = b",\n"
        if form == "json":
            yield b"\n]\n" if self.total else b"[]\n"

    @property
    def gave_up(self) -> bool:
        """Whether the latest use reached `max_steps`."""
        return any(each.gave_up for each in self._searches)

    @property
    def note(self) -> str:
        """Whether the latest use found them all, in words."""
        found = counted(self.total, "exact occurrence")
        if self.complete:
            return f"The list is whole: {found}."
        if self.gave_up:
            return f"The list is partial: the search reached its limit of work after {found}."
        return f"The list is partial: it stops at {found}."

    def _matches(self, search: Search, address: Address, example: Example, steps: int) -> "Matches":
        from ...engine.patterns.exact import exact_matches
        from ...engine.patterns.matcher import find_matches
        from ...engine.patterns.parser import parse_pattern

        scope, induced = search.whole_scope(address), search.settings.induced
        free = free_vertices(search, address)
        if example.pattern is not None:
            pattern = parse_pattern(example.pattern)
            nodes = (node for path in pattern.paths for node in path.parts[::2])
            self._names |= {name: None for node in nodes if (name := getattr(node, "name", None))}
            return find_matches(pattern, self._graph, allowed=free, induced=induced, steps=steps)
        (own,), scope, notes = with_shared_types([search.sources.example(example)], scope)
        self._names |= dict.fromkeys(own.ids.tolist())
        self.notes += notes
        return exact_matches(own, scope.host, free, induced=induced, steps=steps)

    def _batches(self) -> Iterator["MatchBatch"]:
        from ...engine.patterns.distinct import first_of_each

        self.total, self.complete = 0, False
        batches = chain.from_iterable(self._searches)
        for batch in first_of_each(batches) if len(self._searches) > 1 else batches:
            self.total += len(batch)
            yield batch
        self.complete = all(each.complete for each in self._searches)

    def _chunks(self) -> Iterator[list[Occurrence]]:
        ids = self._graph.ids
        for batch in self._batches():
            columns = {name: column for column, name in enumerate(batch.vertex_names) if name in self._names}
            for start in range(0, len(batch), _ROWS_AT_ONCE):
                own = ids[batch.vertices[start : start + _ROWS_AT_ONCE]]
                mappings = [
                    dict(zip(columns, row, strict=True)) for row in own[:, list(columns.values())].tolist()
                ]
                members = own.tolist()
                if batch.all_vertices:
                    members = [ids[batch.members(start + row)].tolist() for row in range(len(own))]
                yield list(map(Occurrence, members, mappings))

    def _as_csv(self, chunk: list[Occurrence]) -> bytes:
        cell, encode = cache(for_spreadsheet), msgspec.json.Encoder().encode
        return csv_bytes(
            [encode(members).decode(), *[cell(mapping.get(name, "")) for name in self._names]]
            for members, mapping in chunk
        )


def csv_bytes(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


@with_keywords
def occurrences(
    graph: Any,
    *examples: Any,
    pattern: str | None = None,
    scope: str | Iterable[str] = "",
    max_steps: int = EXACT_STEPS,
    **settings: Unpack[OccurrencesRequest],
) -> OccurrenceStream:
    """Every set of vertices that holds a pattern or an example, however many, in a graph in memory.

    Parameters
    ----------
    graph, *examples, pattern, scope
        As for `nominate`.
    max_steps
        The limit of work, after which the list is partial. A step is about one edge looked at.
    **settings

    Returns
    -------
    OccurrenceStream
        Iterate over it, `count` it, or `write` it to a file.

    Examples
    --------
    >>> import networkx
    >>> payments = networkx.DiGraph([("a", "b", {"day": 1}), ("b", "c", {"day": 2}), ("c", "a", {"day": 3})])
    >>> rising = "(x)-[r]->(y)-[s]->(z) WHERE r.day < s.day AND s.day <= 2"
    >>> [each.mapping for each in occurrences(payments, pattern=rising)]
    [{'x': 'a', 'y': 'b', 'z': 'c'}]
    """
    search, given = search_in_memory(
        OccurrencesRequest, graph, with_pattern(examples, pattern), scope, settings
    )
    return OccurrenceStream(search, given, max_steps)


@with_keywords
def stored_occurrences(
    store: Store,
    examples: Any = (),
    scope: Scopes = (),
    *,
    pattern: str | None = None,
    max_steps: int = EXACT_STEPS,
    **settings: Unpack[OccurrencesRequest],
) -> OccurrenceStream:
    """Every set of vertices that holds a pattern or an example, however many. Nothing is stored.

    Parameters
    ----------
    examples, scope, pattern
        As for `nominate`. The scopes must be of one graph.
    max_steps
        The limit of work, after which the list is partial. A step is about one edge looked at.
    **settings

    Returns
    -------
    OccurrenceStream
        Iterate over it, `count` it, or `write` it to a file.

    Examples
    --------
    >>> db.occurrences(pattern="(a)--(b)--(c)--(a)", scope="demo-brain:left/region_03").count().complete
    True
    """
    chosen, scopes = query_settings(OccurrencesRequest, settings), as_scopes(scope, Address.parse)
    sources, _ = cleaned_sources(store, [each.graph for each in scopes], chosen.without_outliers)
    search = Search(sources, scopes, chosen)
    given = with_pattern(as_examples(examples, sources, scopes[0].graph), pattern)
    stream = OccurrenceStream(search, given, max_steps)
    sources.confirm()
    return stream
