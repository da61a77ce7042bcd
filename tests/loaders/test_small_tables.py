"""Lists of ids, known pairs and verdicts give the same, however they were saved or built."""

from pathlib import Path

import networkx as nx
import pandas as pd
import polars as pl
import pytest

import subnom_db
from subnom_db.api.loading.files import load_graph
from subnom_db.api.query.nominate import expand
from subnom_db.api.review.tables import import_verdicts
from subnom_db.api.review.verdicts import verdicts
from subnom_db.loaders.small_tables import read_vertex_ids, read_vertex_pairs
from subnom_db.model.errors import InputError

MISREAD = Path(__file__).with_name("misread")
CLUB = nx.karate_club_graph()


def test_known_pairs_beside_other_columns(tmp_path):
    pairs = [("p1", "p1"), ("p2", "p2"), ("f1", "f1")]
    assert read_vertex_pairs(MISREAD / "known_with_remarks.csv") == [("left", "right"), *pairs]
    pd.DataFrame(pairs, columns=["left", "right"]).to_csv(tmp_path / "numbered.csv")
    assert read_vertex_pairs(tmp_path / "numbered.csv") == [("left", "right"), *pairs]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_data_frame_of_two_known_pairs_is_read_by_rows(frame):
    copy = nx.relabel_nodes(CLUB, lambda vertex: f"b{vertex}")
    result = subnom_db.align(CLUB, copy, known=frame({"ours": [0, 33], "theirs": ["b0", "b33"]}))
    assert result.query.settings.known == (("0", "b0"), ("33", "b33"))


@pytest.mark.parametrize(
    "members",
    [
        pl.Series([0, 1, 3]),
        pd.Series([0.0, 1.0, 3.0], index=[7, 8, 9]),
        pd.Series([True, True, False, True]),
        pd.DataFrame({"id": [0, 1, 3]}),
        {"id": [0, 1, 3]},
        {0: "Ann", 1: "Bo", 3: "Di"},
        {0: True, 1: True, 2: False, 3: True},
    ],
)
def test_members_as_series_and_dicts(members):
    assert subnom_db.expand(CLUB, members).query.examples[0].vertex_ids == ("0", "1", "3")


@pytest.mark.parametrize(
    "text",
    ["0|1|3", "id|0|1|3", "Our report||Account ID|0|1|3", '"id"|"0"|"1"|"3"', "name;root_id|Ann;0|Bo;1|Di;3"],
)
def test_a_list_of_ids_with_or_without_a_heading(subnom, store, name, tmp_path, text):
    load_graph(store, name, CLUB)
    (tmp_path / "ids.csv").write_text(text.replace("|", "\n"))
    rows = subnom.json("expand", "--vertex-ids", tmp_path / "ids.csv", "--in", name, "--top", 5)
    assert [row["vertex"] for row in rows] == [row.vertex for row in expand(store, {0, 1, 3}, name, top=5)]


def test_ids_keep_their_commas_and_come_from_workbooks(tmp_path):
    (tmp_path / "ids.txt").write_text("Reed, Ana\nHill, Bo\n")
    assert read_vertex_ids(tmp_path / "ids.txt") == ["Reed, Ana", "Hill, Bo"]
    for header in True, False:
        pd.DataFrame({"id": ["p1", "p2"]}).to_excel(tmp_path / "ids.xlsx", index=False, header=header)
        assert read_vertex_ids(tmp_path / "ids.xlsx") == ["p1", "p2"]


def test_a_verdict_table_with_a_spreadsheets_dates(store, name):
    load_graph(store, name, [("p1", "p2"), ("p2", "p4"), ("p1", "f1"), ("p4", "f2")])
    query = expand(store, {"p1", "p2"}, name).id
    with pytest.raises(InputError, match="day and month"):
        import_verdicts(store, query, pd.DataFrame([{"vertex": "p4", "answer": "yes", "time": "04/03/2024"}]))
    assert import_verdicts(store, query, MISREAD / "verdicts_day_first.csv") == 3
    assert min(each.time for each in verdicts(store, query)) == "2024-03-14T10:00:00.000000+00:00"
