import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest
import zstandard

from subnom_db.model.errors import InputError
from tests.loaders.graph_checks import blocks, column, edges

CLEAN = "source,target,weight\nNA,007,1.5\n007,São Paulo,2\n#tag,NA,1250.25\n720575940621039145,7,3\n"
EDGES = [("#tag", "NA", 1250.25), ("007", "NA", 1.5), ("007", "São Paulo", 2), ("7", "720575940621039145", 3)]
ROWS = CLEAN.partition("\n")[2]


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("edges.csv", data)
        archive.writestr("README.txt", "About this graph")
    return buffer.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "quoted thousands": CLEAN.replace("1250.25", '"1,250.25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace("São Paulo", '"São Paulo"').replace(",", " \t  "),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "titles": "My network,,\nExported 2024, by me\n\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "blank lines": CLEAN.replace("\n", "\n\n,,\n"),
    "remarks": "# made by hand\n" + CLEAN.replace("#tag", "# more, below\n#tag"),
    "header as a remark": "# " + CLEAN,
    "other case": "FROM,To,Weight (mm)\n" + ROWS,
    "unknown header": "Quelle,Ziel,weight\n" + ROWS,
    "no header": ROWS,
    "empty last field": CLEAN.replace("\n", ",\n"),
    "padding": CLEAN.replace(",", " , "),
    "padding and quotes": CLEAN.replace("007", '"007"').replace(",", ", "),
    "pandas index": "".join(f"{n},{row}\n" for n, row in zip(["", *"0123"], CLEAN.splitlines(), strict=True)),
    "R row names": "source,target,weight\n"
    + "".join(f'"{n}",{row}\n' for n, row in enumerate(ROWS.splitlines(), 1)),
    "totals": CLEAN + "Total,,1256.75\n",
    "joined files": CLEAN.replace("#tag", "source,target,weight\n#tag"),
}


@pytest.mark.parametrize("way", SAVED)
def test_an_edge_list_is_the_same_however_it_was_saved(read, way):
    reading = read(SAVED[way])
    assert edges(reading) == EDGES
    assert reading.graph.n_vertices == 6
    assert not reading.graph.directed and not reading.graph.edge_properties


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", zstandard.compress),
        ("zip", zipped),
    ],
)
def test_compressed_files_are_read_whole_or_refused(read, suffix, compress):
    packed = compress(CLEAN.encode())
    assert edges(read(packed, f"edges.csv.{suffix}")) == EDGES
    with pytest.raises(InputError, match="Cannot read"):
        read(packed[: len(packed) // 2], f"edges.csv.{suffix}")


@pytest.mark.parametrize(
    "text",
    [
        "1 2 0.5\n2 3 4\n",
        "# Nodes: 3 Edges: 2\n% sym\n  1\t2  0.5 \n  2\t3  4\n",
        "# Directed graph: g.txt\n"
        + "# licence text\n" * 60
        + "# FromNodeId\tToNodeId\tw\n1\t2\t.5\n2\t3\t4\n",
        "My network\n1 2 0.5\n2 3 4\n",
        "The edges of my own network\n1 2 0.5\n2 3 4\n",
        "Quelle;Ziel;Gewicht\n1;2;0,5\n2;3;4\n",
        "1 2 0,5\n2 3 4,0\n",
        "1 2 {'weight': 0.5}\n2 3 {'colour': 'dark red', 'weight': np.float64(4.0)}\n",
        "".join(f"{a:.18e} {b:.18e} {w:.18e}\n" for a, b, w in [(1, 2, 0.5), (2, 3, 4)]),
        "source,target,weight\n1,2.0,0.5\n2,3.0,4\n",
    ],
)
def test_numbered_edge_lists(read, text):
    assert edges(read(text)) == [("1", "2", 0.5), ("2", "3", 4)]


def test_numbers_spelled_differently_are_different_ids(read):
    assert sorted(read("source,target\n7,007\n+7,70\n").graph.ids) == ["+7", "007", "7", "70"]


def test_a_quote_inside_a_name_is_kept(read):
    assert edges(read('source,target\n5" disk,b\nb,c\n')) == [('5" disk', "b", 1), ("b", "c", 1)]


def test_names_that_look_the_same_are_one_vertex(read):
    reading = read("source,target\nSa\u0303o,b\nSão,c\n", nodes="id,k\nSão,1\nb,1\nc,2\n")
    assert edges(reading) == [("São", "b", 1), ("São", "c", 1)]


@pytest.mark.parametrize(
    ("rows", "options", "directed", "expected"),
    [
        ("a,b,1 b,c,2", {}, False, "a,b,1 b,c,2"),
        ("a,b,1 b,c,2", {"directed": True}, True, "a,b,1 b,c,2"),
        ("a,b,1 b,a,2", {}, True, "a,b,1 b,a,2"),
        ("a,b,1 b,a,1 b,c,1", {}, True, "a,b,1 b,a,1 b,c,1"),
        ("a,b,1 b,c,2 b,a,1 c,b,2 c,c,5", {}, False, "a,b,1 b,c,2 c,c,5"),
        ("a,b,1 b,a,1 c,c,5 c,c,5", {}, False, "a,b,1 c,c,5"),
        ("a,b,1 b,c,2 c,d,3 a,b,1 b,c,2 c,d,3", {}, False, "a,b,1 b,c,2 c,d,3"),
        ("a,b,1 b,a,1", {"directed": True}, True, "a,b,1 b,a,1"),
        ("a,b,1 b,a,3 b,c,2 c,b,2 c,d,4", {"directed": False}, False, "a,b,3 b,c,2 c,d,4"),
        ("a,b,1 a,b,1 b,c,2", {}, False, "a,b,1 a,b,1 b,c,2"),
    ],
)
def test_direction(read, rows, options, directed, expected):
    reading = read("source,target,weight\n" + rows.replace(" ", "\n"), **options)
    assert reading.graph.directed is directed
    assert " ".join(f"{a},{b},{weight:g}" for a, b, weight in edges(reading)) == expected


def test_columns_can_state_the_direction(read):
    assert read("pre,post\na,b\n").graph.directed
    assert read("Source,Target,Type\na,b,Directed\n").graph.directed


def test_options_override_the_usual_columns(read):
    reading = read(
        "source,target,A,B,weight,len\nx,y,a,b,1,9\n", source_column="a", target_column="B", weight="LEN"
    )
    assert edges(reading) == [("a", "b", 9)]
    assert list(reading.graph.edge_properties) == ["source", "target", "weight"]
    assert edges(read(CLEAN, weight="none"))[0][2] == 1


SQUARE = [("0", "1", 1.5), ("0", "3", 2), ("1", "2", 3), ("2", "3", 4)]
NAMED = [("abcd"[int(a)], "abcd"[int(b)], weight) for a, b, weight in SQUARE]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("0,1.5,0,2|1.5,0,3,0|0,3,0,4|2,0,4,0", {}, SQUARE),
        ("nan 1.5 0 2|1.5 nan 3 0|0 3 nan 4|2 0 4 nan", {}, SQUARE),
        (",1.5,0,2|1.5,,3,0|0,3,,4|2,0,4,", {}, SQUARE),
        ("0;1,5;0;2|0;0;3;0|0;0;0;4|0;0;0;0", {}, SQUARE),
        ("0|1.5,0|0,3,0|2,0,4,0", {}, SQUARE),
        ("0 1.5 0 2|0 3 0|0 4|0", {}, SQUARE),
        ("1.5|0,3|2,0,4", {"layout": "triangle"}, SQUARE),
        (",0,1,2,3|0,0,1.5,0,2|1,1.5,0,3,0|2,0,3,0,4|3,2,0,4,0", {}, SQUARE),
        (",a,b,c,d|a,,1.5,,2|b,,,3,|c,,,,4|d,,,,", {}, NAMED),
        ("region,A,B,C,D|a,0,1.5,0,2|b,1.5,0,3,0|c,0,3,0,4|d,2,0,4,0", {}, NAMED),
        (",d,c,b,a|a,2,0,1.5,0|b,0,3,0,1.5|c,4,0,3,0|d,0,4,0,2", {}, NAMED),
        ('"","a","b","c","d"|"1",0,1.5,0,2|"2",1.5,0,3,0|"3",0,3,0,4|"4",2,0,4,0', {}, NAMED),
        (",X0,X1,X2,X3|0,0,1.5,0,2|1,1.5,0,3,0|2,0,3,0,4|3,2,0,4,0", {}, SQUARE),
        ("0,1,2,3|0,1.5,0,2|1.5,0,3,0|0,3,0,4|2,0,4,0", {}, SQUARE),
        ("a b c d|a 0 1.5 0 2|b 1.5 0 3 0|c 0 3 0 4|d 2 0 4 0", {}, NAMED),
        ("a,b,c,d|0,1.5,0,2|1.5,0,3,0|0,3,0,4|2,0,4,0", {}, NAMED),
        ("a,0,1.5,0,2|b,1.5,0,3,0|c,0,3,0,4|d,2,0,4,0", {}, NAMED),
    ],
)
def test_matrices(read, text, options, expected):
    reading = read(text.replace("|", "\n"), **options)
    assert (edges(reading), reading.graph.directed, reading.graph.n_vertices) == (expected, False, 4)


def test_a_matrix_that_uses_both_triangles_unequally_is_directed(read):
    assert read("0,1,0,0\n0,0,1,0\n0,0,0,1\n1,0,0,0\n").graph.directed


@pytest.mark.parametrize(
    ("text", "message", "options", "expected"),
    [
        ("0,1,2\n1,0,2\n1,2,0\n", r"line 1.*layout=matrix", {"layout": "edges", "directed": True}, 3),
        ("0,1,2\n1,0,0\n2,0,0\n", r"line 1.*layout=edges", {"layout": "matrix"}, 2),
        ("1\n2,3\n4,5,6\n7,8,9,10\n", r"line 1.*layout=triangle", {"layout": "triangle"}, 10),
        ("source,target,weight\n\na,b,1\nb,c,NaN\n", r"line 4.*missing_weight", {"missing_weight": 0}, 1),
        ("source,target,weight\na,b,\nb,c,1\n", r"line 2.*missing_weight", {"missing_weight": 1}, 2),
        ("source,target,weight\na,b,heavy\n", r"line 2: 'heavy'.*`weight", {"weight": "none"}, 1),
        ('source,target,weight\na,b,"1,234"\n', r"line 2.*decimal=", {"decimal": "."}, 1),
        ("source;target;weight\na;b;1.234\n", r"line 2.*decimal=", {"decimal": ","}, 1),
        (
            "source,who,where,weight\na,b,c,1\n",
            r"columns are: source, who, where, weight.*target_column",
            {"source_column": "source", "target_column": "who"},
            1,
        ),
        ("source,target\nSão,b\n".encode("cp1252"), r"line 2.*encoding=", {"encoding": "cp1252"}, 1),
        ("fan,star\n" + "a,b\nb,c\n" * 5 + "a,c\n", r"line 1.*header=False", {"header": True}, 11),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, text, message, options, expected):
    with pytest.raises(InputError, match=r"edges\.csv.*" + message):
        read(text)
    assert read(text, **options).graph.n_edges == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no table"),
        ("source,target\n", "no vertices"),
        ("source,target\na,b\nc\n", "line 3.*empty"),
        ("source,target,weight\na,b,1\nb,c,1,5\n", "line 3.*more fields"),
        ("source,target\n" + "a,b\n" * 300 + "c,d,e\n", "line 302.*more fields"),
        ("a b\nb c\nNew York c\n", "line 3.*more fields"),
        ('source,target\na,b\n"c,d\ne,f\n', "line 3.*quote"),
        ("source,target\n7.20576E+17,b\n", "line 2.*rounded"),
        ("source,weight\na,1\n", "no pair of columns"),
        ("1,2,oops\n2,3,4\n", "line 1: 'oops'"),
        ("0,0.5,1\n0.5,0,1\n1,1,0\n0,1,1\n", "must be square"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


NODES = (
    "Node ID;Side;Region;X;Y;Z;code;big;count;note\n"
    "NA;L;a/b;1,5;2;3;007;720575940621039145;1;\n"
    "007;rh;NA;4;5;6;12;1;NA;x\n"
    "alone;R;;;;;3;2;3;\n"
)


def test_a_node_table_gives_blocks_coordinates_and_properties(read):
    reading = read("from,to\nNA,007\n007,extra\n", nodes=NODES, connectome=True)
    graph = reading.graph
    assert list(graph.ids) == ["NA", "007", "alone", "extra"]
    assert edges(graph) == [("007", "NA", 1), ("007", "extra", 1)]
    assert blocks(reading) == {
        "left": ["NA"],
        "right": ["007", "alone"],
        "left/a/b": ["NA"],
        "right/NA": ["007"],
    }
    np.testing.assert_array_equal(graph.coordinates[:3], [[1.5, 2, 3], [4, 5, 6], [np.nan] * 3])
    assert column(graph, "code")["NA"] == "007"
    assert column(graph, "big")["NA"] == "720575940621039145"
    assert column(graph, "count") == {"NA": 1, "007": None, "alone": 3, "extra": None}


def test_chosen_levels_name_blocks_as_the_file_does(read):
    reading = read("from,to\nNA,007\n", nodes=NODES, levels=("side", "code"))
    assert set(blocks(reading)) == {"L", "rh", "R", "L/007", "rh/12", "R/3"}
    assert reading.graph.coordinates is None
    with pytest.raises(InputError, match=r"nodes\.csv has no column 'lobe'.*`levels`"):
        read("from,to\nNA,007\n", nodes=NODES, levels=("lobe",))


def test_repeated_nodes(read):
    assert read("from,to\na,b\n", nodes="id,k\na,1\nb,2\na,1\n").graph.n_vertices == 2
    clash = "id,k\na,1\nb,2\na,3\n"
    with pytest.raises(InputError, match=r"nodes\.csv, line 4.*'a'.*line 2.*'k'.*repeated_nodes"):
        read("from,to\na,b\n", nodes=clash)
    for keep, value in (("first", 1), ("last", 3)):
        assert column(read("from,to\na,b\n", nodes=clash, repeated_nodes=keep).graph, "k")["a"] == value


def test_the_id_column_is_the_one_that_the_edges_use(read):
    assert list(read("from,to\na,b\n", nodes="id,name\n1,a\n2,b\n").graph.ids) == ["a", "b"]
    headless = read("from,to\na,b\n", nodes="a,left\nb,right\n", connectome=True)
    assert blocks(headless) == {"left": ["a"], "right": ["b"]}
    with pytest.raises(InputError, match="`id`"):
        read("from,to\nx,y\n", nodes="id,name\n1,a\n2,b\n")


@pytest.mark.parametrize(
    ("nodes", "first_edge"),
    [
        ("name\nw\nx\ny\nz\n", ("w", "x")),
        ("id\n4\n3\n2\n1\n", ("1", "2")),
        ("region\nr\nr\ns\ns\n", ("0", "1")),
    ],
)
def test_a_node_table_names_the_rows_of_a_matrix(read, nodes, first_edge):
    matrix = "0,9,0,0\n9,0,0,0\n0,0,0,0\n0,0,0,0\n"
    assert edges(read(matrix, nodes=nodes)) == [(*first_edge, 9)]
    with pytest.raises(InputError, match="one row for each"):
        read(matrix, nodes=nodes + "5\n")
