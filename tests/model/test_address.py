import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.model.address import Address
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.limits import MAX_HIERARCHY_DEPTH

awkward = st.text(st.sampled_from("ab\\/:@ \n") | st.characters(), min_size=1)


@given(awkward, awkward, st.lists(awkward, max_size=4))
def test_any_names_can_be_written(graph, hierarchy, path):
    address = Address(graph, hierarchy, tuple(path))
    assert Address.parse(str(address)) == address


@given(awkward)
def test_any_text_parses_or_is_refused(text):
    try:
        address = Address.parse(text)
    except InputError:
        return
    assert Address.parse(str(address)) == address


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bnu", Address("bnu")),
        ("bnu:", Address("bnu")),
        ("bnu:left/", Address("bnu", path=("left",))),
        ("bnu@leiden:3/1", Address("bnu", "leiden", ("3", "1"))),
        ("g:12:30/a@b", Address("g", path=("12:30", "a@b"))),
    ],
)
def test_forms(text, expected):
    assert Address.parse(text) == expected


@pytest.mark.parametrize("text", ["", ":left", "a@", "a@b@c", "a:b//c"])
def test_malformed(text):
    with pytest.raises(InputError, match="not an address"):
        Address.parse(text)


def test_depth_limit():
    assert len(Address.parse("g:" + "a/" * MAX_HIERARCHY_DEPTH).path) == MAX_HIERARCHY_DEPTH
    with pytest.raises(LimitError):
        Address.parse("g:" + "a/" * (MAX_HIERARCHY_DEPTH + 1))
