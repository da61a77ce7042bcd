"""What people call the columns of edge and node tables, most specific first."""

import re
from collections.abc import Iterable

_ARC_ENDS = [("pre", "post"), ("presynaptic", "postsynaptic"), ("upstream", "downstream")]
_ENDS = [
    ("source", "target"),
    ("from", "to"),
    *_ARC_ENDS,
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("src", "trg"),
    ("source", "destination"),
    ("origin", "destination"),
    ("origin", "target"),
    ("start", "end"),
    ("sender", "receiver"),
    ("sender", "recipient"),
]
_ID_SPELLINGS = [
    form
    for thing in [
        "",
        "node",
        "vertex",
        "root",
        "ptroot",
        "body",
        "neuron",
        "cell",
        "skeleton",
        "account",
        "user",
    ]
    for form in (f"{{}}{thing}id", f"{thing}id{{}}")
]
_NAME_SPELLINGS = ["{}node", "{}name", "name{}", "{}neuron"]
_SPELLINGS = ["{}", *_ID_SPELLINGS, *_NAME_SPELLINGS]
_THINGS = ["node", "vertex", "id", "neuron", "roi", "region", "user", "gene", "protein", "interactor"]

ARC_ENDS = [(form.format(a), form.format(b)) for a, b in _ARC_ENDS for form in _SPELLINGS]
"""Names that only a directed graph has."""
ENDS = [(form.format(a), form.format(b)) for a, b in _ENDS for form in _SPELLINGS] + [
    (thing + a, thing + b) for thing in _THINGS for a, b in ("12", "ab")
]
ID_ENDS = [(form.format(a), form.format(b)) for a, b in _ENDS for form in _ID_SPELLINGS]
NAMED_ENDS = [(form.format(a), form.format(b)) for a, b in _ENDS for form in [*_NAME_SPELLINGS, "{}"]]
# These are as likely to be vertices, so they name the ends only of a table known to have a header.
SHORT_ENDS = [("u", "v"), ("i", "j"), ("v1", "v2"), ("row", "col")]

WEIGHT = [
    "weight",
    "weights",
    "edgeweight",
    "w",
    "wt",
    "synapses",
    "syncount",
    "synapsecount",
    "nsynapses",
    "numsynapses",
    "streamlines",
    "fibers",
    "fibercount",
    "numberoffibers",
    "strength",
    "count",
    "value",
    "score",
    "combinedscore",
    "similarity",
    "correlation",
    "frequency",
    "flow",
    "amount",
]
ID = [
    "id",
    "nodeid",
    "vertexid",
    "node",
    "vertex",
    "rootid",
    "bodyid",
    "skid",
    "neuronid",
    "name",
    "neuron",
    "label",
    "roi",
]
HEMISPHERE = ["hemisphere", "hemi", "side", "dnhemisphere"]
REGION = ["region", "regionname", "parcel", "area", "roi", "structure"]
COORDINATES = [
    tuple(form.format(axis) for axis in "xyz")
    for form in ["{}", "{}mni", "mni{}", "pos{}", "{}pos", "{}coord", "coord{}", "dnposition{}"]
]
ROW_NUMBER = [
    *["id", "edgeid", "linkid", "relid", "relationshipid", "eid", "suid", "key", "no", "nr", "number"],
    *["x", "index", "idx", "row", "rowid", "rownames", "rownumber", "unnamed0", "indexlevel0"],
]
TIME = [
    *["time", "timestamp", "datetime", "date", "ts", "unixtime", "createdat", "createdutc", "created"],
    *["step", "timestep", "year"],
]
_CAPTIONS = ["caption", "name", "fullname", "displayname", "title", "label", "region"]
GIVEN_NAME = ["firstname", "givenname", "forename", "name"]
FAMILY_NAME = ["surname", "lastname", "familyname"]
_TYPE_WORDS = {
    "type",
    "kind",
    "class",
    "category",
    "label",
    "labels",
    "relation",
    "relationship",
    "interaction",
}
_QUANTITY_WORDS = {
    *["weight", "amount", "count", "score", "price", "cost", "quantity", "qty", "units", "total", "sales"],
    *["revenue", "balance", "rating", "age", "size", "length", "duration", "distance"],
}
_ID_WORDS = {"id", "ids", "key", "code", "no", "nr", "number", "index", "idx"}
# Any of these can be the same person as any other.
_PEOPLE = {
    *["user", "person", "people", "account", "member", "customer", "author", "actor", "director", "student"],
    *["patient", "employee", "player", "reviewer", "listener", "reader", "donor", "inventor", "voter"],
}
_NOT_PEOPLE = {
    *[
        "item",
        "product",
        "movie",
        "film",
        "book",
        "song",
        "track",
        "album",
        "game",
        "paper",
        "article",
        "post",
    ],
    *["course", "event", "group", "club", "team", "company", "business", "merchant", "store", "order", "tag"],
    *["venue", "project", "repo", "device", "page", "document", "topic", "gene", "drug", "disease", "site"],
}
# The parts that the ends play in an edge between two of a kind.
_PART_PAIRS = [
    *_ENDS,
    *[("follower", "followee"), ("follower", "followed"), ("parent", "child"), ("ego", "alter")],
    *[("citing", "cited"), ("caller", "callee"), ("payer", "payee"), ("buyer", "seller")],
    *[("winner", "loser"), ("head", "tail")],
]
_PARTS = {
    *(word for pair in _PART_PAIRS for word in pair),
    *["friend", "following", "manager", "partner", "neighbor", "neighbour", "other", "related", "similar"],
    *["contact", "coauthor"],
}
SIDES = dict.fromkeys(["l", "lh", "left"], "left") | dict.fromkeys(["r", "rh", "right"], "right")


def plain(name: str) -> str:
    """A column name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def words(name: str) -> list[str]:
    """
    >>> words("sourceNodeID2"), words("a.name"), words("userid")
    (['source', 'node', 'id', '2'], ['a', 'name'], ['user', 'id'])
    """
    found = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    known = _PEOPLE | _NOT_PEOPLE | _PARTS
    return [
        part
        for word in found
        for part in ([word[:-2], "id"] if word[-2:] == "id" and word[:-2] in known else [word])
    ]


def subject(name: str) -> str:
    """What a column of ids names: `user` for `userId`."""
    return "_".join(word for word in words(name) if word not in _ID_WORDS | {"name"}) or name


def is_id(name: str) -> bool:
    return not _ID_WORDS.isdisjoint(words(name)[-1:])


def is_id_heading(cell: str) -> bool:
    """Whether a cell reads as the heading of a list of vertices, as `id`, `root_id` and `Accounts` do."""
    usual = {*ID, *_PEOPLE, *_NOT_PEOPLE, "vertice", "subreddit", "region"}
    return is_id(cell) or plain(cell).removesuffix("s") in usual


def is_time(name: str) -> bool:
    return plain(name) in (*TIME, "t") or not {"time", "timestamp", "date", "day", "year"}.isdisjoint(
        words(name)
    )


def is_type(name: str) -> bool:
    return not _TYPE_WORDS.isdisjoint(words(name)[-1:]) or plain(name).endswith("type")


def is_quantity(name: str) -> bool:
    return plain(name) in WEIGHT or not _QUANTITY_WORDS.isdisjoint(words(name)[-1:])


def is_measure(name: str) -> bool:
    return plain(name) in {*WEIGHT, *"xyz", "size", "rank", "degree", "volume", "age", "cluster", "community"}


def is_heading(cell: str) -> bool:
    """Whether a cell is a usual heading, or ends as one does."""
    usual = {*WEIGHT, *TIME, *ID, *_PEOPLE, *_NOT_PEOPLE, *_PARTS, *_TYPE_WORDS}
    return len(cell) > 1 and (plain(cell) in usual or words(cell)[-1:] in (["id"], ["name"]))


def are_placeholders(columns: Iterable[str]) -> bool:
    """Whether these are the names that R, pandas and this package give to columns that have none."""
    return all(re.fullmatch(r"(?:column_?|V|X)?\d+", name) for name in columns)


def are_paired(first: str, second: str) -> bool:
    """Whether two headings differ only by a mark of order, as `gene_a` and `gene_b` do."""
    differing = set(words(first)) ^ set(words(second))
    shared = set(words(first)) & set(words(second))
    return (
        bool(shared)
        and len(differing) in (1, 2)
        and all(len(word) == 1 or word in _PARTS for word in differing)
    )


def source_first(first: str, second: str) -> tuple[str, str]:
    """Two headings of ends in the order that they show, as `caller` and `callee` or `V1` and `V2` do."""
    a, b = set(words(first)) - set(words(second)), set(words(second)) - set(words(first))
    orders = [*_PART_PAIRS, ("1", "2"), ("a", "b")]
    swapped = any(source in b and target in a for source, target in orders) or (
        a & _NOT_PEOPLE and b & _PEOPLE
    )
    return (second, first) if swapped else (first, second)


def name_one_kind(first: str, second: str) -> bool:
    """Whether two headings of ids say that they draw on the same vertices."""
    a, b = (set(subject(name).split("_")) for name in (first, second))
    usual = first_group([*ENDS, *SHORT_ENDS], (first, second)) or are_placeholders((first, second))
    if usual or a & b or are_paired(first, second):
        return True
    return not name_two_kinds(first, second) and bool((a | b) & _PARTS)


def name_two_kinds(first: str, second: str) -> bool:
    nouns = {subject(first), subject(second)}
    return (
        len(nouns) == 2 and bool(nouns & _NOT_PEOPLE) and nouns <= _NOT_PEOPLE | _PEOPLE | {"buyer", "seller"}
    )


def naming_things(columns: Iterable[str]) -> list[str]:
    """Those whose heading says that they name people or things, as `user` and `movieId` do."""
    return [name for name in columns if subject(name) in _PEOPLE | _NOT_PEOPLE | _PARTS]


def common_noun(first: str, second: str) -> str | None:
    """`user` for `user_id` and `friend_id`."""
    nouns = {*words(first), *words(second)} & (_PEOPLE | _NOT_PEOPLE)
    return nouns.pop() if len(nouns) == 1 else None


def caption_columns(columns: Iterable[str]) -> list[str]:
    known = by_plain_name(columns)
    ending = [name for name in reversed(known) if name.endswith(("name", "title")) and name not in _CAPTIONS]
    return [known[name] for name in [*_CAPTIONS, *ending] if name in known]


def by_plain_name(columns: Iterable[str]) -> dict[str, str]:
    return {plain(column): column for column in reversed(list(columns))}


def first_present(usual: Iterable[str], columns: Iterable[str]) -> str | None:
    known = by_plain_name(columns)
    return next((known[name] for name in usual if name in known), None)


def first_group(usual: Iterable[tuple[str, ...]], columns: Iterable[str]) -> tuple[str, ...] | None:
    """The first of the `usual` groups of names that is there in full, as the table spells it."""
    known = by_plain_name(columns)
    group = next((group for group in usual if group[0] in known and known.keys() >= set(group)), None)
    return group and tuple(known[name] for name in group)
