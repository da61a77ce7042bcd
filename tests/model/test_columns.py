"""Property values keep their types through tables, packing and export."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.api.catalog.writing import export
from subnom_db.api.loading.files import read_graph
from subnom_db.assembly.cells import stack_frames, to_column, to_series
from subnom_db.model.columns import Duration, Point, as_column
from subnom_db.model.packed import pack_arrays, unpack_arrays

ZONES = st.sampled_from([None, UTC, timezone(timedelta(hours=-3)), ZoneInfo("Europe/Paris")])
SCALARS = [
    st.text(),
    st.integers(-(2**70), 2**70),
    st.floats(allow_nan=False),
    st.booleans(),
    st.dates(),
    st.times(),
    st.datetimes(datetime(1980, 1, 1, 12), datetime(1980, 3, 1), timezones=ZONES),
    st.timedeltas(),
    st.builds(Duration, st.integers(1, 99), st.integers(0, 99), st.floats(0, 1e6)),
    st.builds(Point, st.just(4326), st.tuples(st.floats(-90, 90), st.floats(-90, 90))),
]
KINDS = [*SCALARS, st.lists(st.one_of(SCALARS), max_size=3)]
COLUMNS = st.one_of(st.lists(st.none() | kind, min_size=1, max_size=5) for kind in [*KINDS, st.one_of(KINDS)])


def described(values):
    """Whole numbers beside gaps or fractions may become floats."""
    return [
        None
        if value is None or value != value
        else (value, float if type(value) is int else type(value), getattr(value, "utcoffset", list)())
        for value in values
    ]


@given(COLUMNS)
def test_values_come_back_from_a_table_and_from_bytes(values):
    for column in (as_column(values), to_column(to_series("cells", values))):
        assert described(unpack_arrays(pack_arrays({"a": column}))["a"].tolist()) == described(values)


@given(COLUMNS, COLUMNS)
def test_stacked_columns_keep_each_part_s_types(first, second):
    stacked = stack_frames([to_series("a", part).to_frame() for part in (first, second)])
    assert described(to_column(stacked["a"]).tolist()) == described(first + second)


VALUES = {
    "tags": [["x", "y"], None, []],
    "born": [date(1990, 1, 2), None, date(2000, 3, 4)],
    "opens": [time(9, 30), None, None],
    "place": [Point(4326, (1.5, 2.5)), None, None],
    "card": [2**62 + 1, None, 7],
    "mixed": [1, "one", 2.5],
}


@pytest.fixture
def graph():
    paid = [datetime(2024, 1, day, 12, tzinfo=timezone(timedelta(hours=day))) for day in (1, 2)]
    edges = {"from": ["a", "b"], "to": ["b", "c"], "paid": paid}
    return read_graph(edges, nodes={"id": ["a", "b", "c"], **VALUES}).graph


def test_python_values_keep_their_types_and_datetimes_are_times(graph):
    assert {name: graph.properties[name].tolist() for name in VALUES} == VALUES
    assert graph.times.tolist() == [datetime(2024, 1, d, 12 - d, tzinfo=UTC).timestamp() for d in (1, 2)]
    assert graph.edge_properties["paid"][1].hour == 12


def test_files_keep_the_types_that_they_can_hold(graph, tmp_path):
    edges, nodes = export(graph, tmp_path / "g.parquet")
    back = read_graph(edges, nodes=nodes).graph
    for name in ("tags", "born", "card"):
        assert back.properties[name].tolist() == VALUES[name]
    assert np.array_equal(back.times, graph.times)
    _, nodes = export(graph, tmp_path / "g.csv")
    assert pl.read_csv(nodes)["tags"][0] == '["x", "y"]'
    export(graph, tmp_path / "g.xlsx")
    assert nx.read_graphml(export(graph, tmp_path / "g.graphml")[0]).nodes["a"]["born"] == "1990-01-02"
