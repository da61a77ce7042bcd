"""Users' text on its way to people."""

import re
from collections.abc import Sequence

# In the syntax that Python and polars share. Apostrophes count too, so that the one in front can be undone.
FORMULA = r"'*(?:\s*[-+=@－＋＝＠]|[\t\r\n])"
SIGNED_NUMBER = r"[-+][0-9.]+(?:[eE][-+]?[0-9]+)?"


def counted(count: int, one: str, many: str | None = None) -> str:
    """
    >>> counted(1, "block"), counted(1200, "vertex", "vertices")
    ('1 block', '1,200 vertices')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def as_text(value: object) -> str:
    """A property's value. A column with gaps holds its whole numbers as floats.

    >>> as_text(1984.0), as_text(0.25)
    ('1984', '0.25')
    """
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def for_terminal(text: str) -> str:
    """With control characters spelled out, so that a name cannot move the cursor."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def for_spreadsheet(text: str) -> str:
    """With an apostrophe in front if a spreadsheet would run it as a formula."""
    return "'" + text if re.match(FORMULA, text) and not re.fullmatch(SIGNED_NUMBER, text) else text


def listed(phrases: Sequence[str]) -> str:
    """As a sentence would list them.

    >>> listed(["size", "shape", "weights"])
    'size, shape and weights'
    """
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))
