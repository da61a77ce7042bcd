"""Refuse, by its words, Cypher that could do more than read the graph.

Neo4j counts procedures, LOAD CSV and plug-in functions as reads, yet they can open files and URLs or stop
other work. A statement's plan cannot be trusted to show them: it omits subqueries inside list expressions.
"""

import re
from itertools import takewhile

from ..model.errors import InputError, LimitError

MAX_CYPHER_CHARACTERS = 10_000_000

_TOKEN = re.compile(
    r"""
      (?P<space> \s+ | //[^\r\n]* | /\*.*?\*/ )
    | (?P<string> '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" )
    | (?P<number> (?> 0x[0-9a-f_]+ | 0o[0-7_]+ | \d[\d_]*(?:e[+-]?\d+)? ) (?!\w) )
    | (?P<name> [^\W\d][\w$]* | (?:`[^`]*`)++ )
    | (?P<symbol> \.\. | /(?!\*) | [-+*%^=<>~!&|:;,.$?()\[\]{}] )
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
# Neo4j replaces these before it looks for quotes, so one could end a string early.
_ESCAPED_ASCII = re.compile(r"\\u+00[0-7]", re.IGNORECASE)

_FORBIDDEN_CLAUSES = frozenset({"CALL", "LOAD", "SHOW", "TERMINATE", "USE"})
# Cypher reserves no word. Before one of these, `call` or `load` is a variable, label or property.
_AFTER_A_VALUE = re.compile(
    "AS|AND|OR|XOR|IN|IS|CONTAINS|STARTS|ENDS|WHEN|THEN|ELSE|END|ASC(ENDING)?|DESC(ENDING)?|ORDER|SKIP|OFFSET|"
    "LIMIT|WHERE|FILTER|LET|WITH|MATCH|OPTIONAL|UNWIND|CALL|RETURN|UNION|NEXT"
)
# A database can be called `order` or `next` too. Then one of these comes after its name.
_CLAUSE = re.compile(
    "MATCH|OPTIONAL|WITH|UNWIND|FOR|CALL|RETURN|FINISH|ORDER|SKIP|OFFSET|LIMIT|FILTER|LET|WHEN|UNION|NEXT|[{]"
)
# A plug-in's function must have a namespace, so these are the only dotted names that may be called.
_BUILT_IN = re.compile(
    r"(date|(local)?(date)?time)\.(realtime|statement|transaction|truncate)|datetime\.fromepoch(millis)?"
    r"|duration\.(between|indays|inmonths|inseconds)|point\.(distance|withinbbox)"
    r"|vector\.similarity\.(cosine|euclidean)|coll\.(distinct|flatten|indexof|insert|max|min|remove|sort)"
    r"|string\.(indexof|join|regexreplace)|uuid\.(least|most)significantbits",
    re.IGNORECASE,
)


def not_a_read(cause: str = "no writes, procedures or LOAD CSV") -> InputError:
    return InputError(f"Only Cypher that reads the graph is allowed: {cause}.")


def check_words(text: str) -> None:
    """Raise InputError if `text` calls a procedure or a plug-in, loads, administers or changes database."""
    tokens = tokens_of(text)
    padded = ["{", *tokens, "", ""]
    for place, token in enumerate(tokens):
        if token.upper() in _FORBIDDEN_CLAUSES and _starts_clause(*padded[place : place + 4]):
            raise not_a_read()
        if token == "(" and "." in (name := _name_before(tokens, place)) and not _BUILT_IN.fullmatch(name):
            raise not_a_read(f"{name[:80]} is not one of Neo4j's built-in functions")


def tokens_of(text: str) -> list[str]:
    """Without spaces and comments. Whatever Neo4j might divide in another way is refused."""
    if len(text) > MAX_CYPHER_CHARACTERS:
        raise LimitError(f"Cypher can have at most {MAX_CYPHER_CHARACTERS:,} characters.")
    if _ESCAPED_ASCII.search(text):
        raise not_a_read(r"write ASCII characters as themselves, not as \u escapes")
    tokens, place = [], 0
    while place < len(text):
        if (match := _TOKEN.match(text, place)) is None:
            raise InputError(
                f"The Cypher has a stray character or an open quote at {text[place : place + 20]!r}."
            )
        if match.lastgroup != "space":
            tokens.append(match[0])
        place = match.end()
    return tokens


def _is_name(token: str) -> bool:
    return re.match(r"[^\W\d]|`", token) is not None


def _starts_clause(before: str, word: str, following: str, then: str) -> bool:
    is_use = word.upper() == "USE"
    if following == "(":
        # `CALL (a) { … }` is a subquery, but `USE (other)` names a database.
        return is_use
    if not _is_name(following):
        return False
    if then == "." or not _AFTER_A_VALUE.fullmatch(following.upper()):
        return True
    # A query starts with a clause, never with a value.
    if before == "{":
        return True
    return is_use and before not in (".", ":") and _CLAUSE.fullmatch(then.upper()) is not None


def _name_before(tokens: list[str], place: int) -> str:
    """The possibly dotted name that ends just before `place`."""
    if place == 0 or not _is_name(tokens[place - 1]):
        return ""
    dots = takewhile(lambda dot: tokens[dot] == "." and _is_name(tokens[dot - 1]), range(place - 2, 0, -2))
    return "".join(tokens[min(dots, default=place) - 1 : place]).replace("`", "")
