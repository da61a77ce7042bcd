"""Addresses: `GRAPH[@HIERARCHY][:BLOCK/BLOCK/...]`."""

import re
from dataclasses import dataclass, replace
from typing import TypeAlias

from .errors import InputError, LimitError
from .limits import MAX_HIERARCHY_DEPTH, MAX_NAME_LENGTH

BlockPath: TypeAlias = tuple[str, ...]

GIVEN = "given"
"""The name of the hierarchy that was loaded with a graph, which addresses leave out."""

_ESCAPED = r"\\[\\/:@]"
_NAME = rf"(?:{_ESCAPED}|[^:@])++"
_BLOCK = rf"(?:{_ESCAPED}|[^/])++"
_ADDRESS = re.compile(rf"({_NAME})(?:@({_NAME}))?(?::((?:{_BLOCK}(?:/{_BLOCK})*+/?)?))?")


@dataclass(frozen=True)
class Address:
    r"""Names a graph, one of its hierarchies or a block. A backslash makes `/`, `:` or `@` part of a name.

    >>> Address.parse(r"bnu@leiden:3/a\/b")
    Address(graph='bnu', hierarchy='leiden', path=('3', 'a/b'))
    """

    graph: str
    hierarchy: str = GIVEN
    path: BlockPath = ()

    @classmethod
    def parse(cls, text: "str | Address") -> "Address":
        if isinstance(text, Address):
            return text
        match = _ADDRESS.fullmatch(text)
        if match is None:
            raise InputError(
                f"{text!r} is not an address. Write GRAPH[@HIERARCHY][:BLOCK/BLOCK], "
                "with a backslash before a /, : or @ that is part of a name."
            )
        graph, hierarchy, path = match.groups()
        blocks = re.findall(_BLOCK, path or "")
        if len(blocks) > MAX_HIERARCHY_DEPTH:
            raise LimitError(f"An address can have at most {MAX_HIERARCHY_DEPTH} levels.")
        return cls(_unescape(graph), _unescape(hierarchy or GIVEN), tuple(map(_unescape, blocks)))

    @property
    def found_by(self) -> str:
        """If its hierarchy holds found candidates, the id of their query. Later searches add a number."""
        return self.hierarchy.partition("-")[0]

    def __str__(self) -> str:
        text = _escape(self.graph, ":@")
        if self.hierarchy != GIVEN:
            text += "@" + _escape(self.hierarchy, ":@")
        if self.path:
            text += ":" + "/".join(_escape(name, "/") for name in self.path)
        return text

    def at(self, path: BlockPath) -> "Address":
        """Another block of the same hierarchy."""
        return replace(self, path=path)


def check_name(kind: str, name: str) -> str:
    """Return `name` if a graph, hierarchy, job, model or reviewer can be called that."""
    if not name.strip() or not name.isprintable():
        raise InputError(f"A {kind} name must be printable and not blank; got {name!r}.")
    if len(name) > MAX_NAME_LENGTH:
        raise LimitError(f"A {kind} name can have at most {MAX_NAME_LENGTH} characters.")
    return name


def natural_order(path: BlockPath) -> list[tuple[int, str]]:
    """A key that sorts block 10 after block 9."""
    return [(len(name), name) if name.isdigit() else (2**31, name) for name in path]


def _escape(name: str, separators: str) -> str:
    for character in "\\" + separators:
        name = name.replace(character, "\\" + character)
    return name


def _unescape(text: str) -> str:
    return re.sub(_ESCAPED, lambda match: match[0][1], text)
