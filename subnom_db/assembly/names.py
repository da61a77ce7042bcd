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
_SPELLINGS = ["{}", "{}id", "{}node", "{}nodeid", "{}name", "{}rootid", "{}ptrootid", "{}neuron", "bodyid{}"]
_THINGS = ["node", "vertex", "id", "neuron", "roi", "region", "user", "gene", "protein", "interactor"]

ARC_ENDS = [(form.format(a), form.format(b)) for a, b in _ARC_ENDS for form in _SPELLINGS]
"""Names that only a directed graph has."""
ENDS = [(form.format(a), form.format(b)) for a, b in _ENDS for form in _SPELLINGS] + [
    (thing + a, thing + b) for thing in _THINGS for a, b in ("12", "ab")
]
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
SIDES = dict.fromkeys(["l", "lh", "left"], "left") | dict.fromkeys(["r", "rh", "right"], "right")


def plain(name: str) -> str:
    """A column name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def is_time(name: str) -> bool:
    return re.search("time|date|year|^ts?$", plain(name)) is not None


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
