import csv
import gzip
import io
import json
import struct
from datetime import UTC, datetime

import polars as pl
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from subnom_db.engine.reddit.activity_statistics import block_activity
from subnom_db.engine.reddit.paper_graph import block_graph
from subnom_db.loaders import reddit_formats
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.reddit import SUBMISSION, TOP_LEVEL, UNKNOWN_THREAD

NOON = 1_459_512_000
COLUMNS = ["id", "link_id", "parent_id", "subreddit", "author", "created_utc", "title", "body"]


def thread(text="x"):
    usual = {"subreddit": "tea", "created_utc": NOON}
    return [
        usual | {"id": "p1", "author": "ann", "title": f"A{text}"},
        usual | {"id": "123", "link_id": "t3_p1", "parent_id": "t3_p1", "author": "007", "body": text},
        usual | {"id": "1e5", "link_id": "t3_p1", "parent_id": "t1_123", "author": "NA", "body": text},
    ]


def lines(items):
    return "".join(json.dumps(item) + "\n" for item in items).encode()


def table(items, encoding="utf-8", missing="", **dialect):
    writer = csv.DictWriter(text := io.StringIO(), ["", *COLUMNS], restval=missing, **dialect)
    writer.writeheader()
    writer.writerows(items)
    return text.getvalue().encode(encoding)


def parquet(items):
    frame = pl.DataFrame(items).with_columns(pl.from_epoch("created_utc"))
    frame.write_parquet(data := io.BytesIO())
    return data.getvalue()


def listing(*children):
    return {"kind": "PeriodListing", "data": {"after": None, "children": list(children)}}


def api_thread(items):
    post, first, second = items
    more = {"kind": "more", "data": {"id": "zz", "parent_id": "t1_123", "children": ["zz"]}}
    replies = listing({"kind": "t1", "data": second | {"replies": ""}}, more)
    return [
        listing({"kind": "t3", "data": post}),
        listing({"kind": "t1", "data": first | {"replies": replies}}),
    ]


def zst_blocks(items):
    data = b""
    for some in (items[:2], items[2:]):
        rows = [json.dumps(item).encode() for item in some]
        places = [struct.pack("<II", len(b"".join(rows[:at])), len(row)) for at, row in enumerate(rows)]
        frame = zstandard.compress(b"".join([struct.pack("<I", len(rows)), *places, *rows]))
        data += struct.pack("<I", len(frame)) + frame
    return data


SHAPES = {
    "a.csv": table,
    "excel.csv": lambda items: table(items, "utf-8-sig", delimiter=";"),
    "r.csv": lambda items: table(items, missing="NA", quoting=csv.QUOTE_ALL),
    "a.tsv.gz": lambda items: gzip.compress(table(items, delimiter="\t")),
    "a.parquet": parquet,
    "array.json": lambda items: json.dumps(items).encode(),
    "indented.json": lambda items: json.dumps(items, indent=2).encode("utf-8-sig"),
    "jq.json": lambda items: "\n".join(json.dumps(item, indent=2) for item in items).encode(),
    "arctic.json": lambda items: json.dumps({"data": items}).encode(),
    "pushshift.json": lambda items: json.dumps({"metadata": {}, "data": items}).encode(),
    "pages.jsonl": lambda items: lines([{"data": items[:1]}, {"data": items[1:]}]),
    "thread.json": lambda items: json.dumps(api_thread(items)).encode(),
    "a.zst_blocks": zst_blocks,
}


def as_lists(found):
    tally, blocks = found
    assert not tally.broken and not tally.without_subreddit
    return {name: records.tolist() for name, records in blocks.items()}


@settings(max_examples=15)
@given(st.text('a ,;"\t\r\n\\{é🙂', max_size=8))
def test_every_shape_gives_what_json_lines_give(read, text):
    items = thread(text)
    expected = as_lists(read(lines(items)))
    assert [row[2] for row in expected["2016-04", "tea"]] == [SUBMISSION, TOP_LEVEL, int("123", 36)]
    for name, write in SHAPES.items():
        assert as_lists(read(write(items), name)) == expected, name


@pytest.mark.parametrize(
    "time",
    [
        NOON * 1_000,
        str(NOON * 1_000),
        NOON * 10**9,
        "2016-04-01T12:00:00Z",
        "2016-04-01 12:00:00",
        "2016-04-01 12:00:00 UTC",
        "2016-04-01T14:00:00.250+02:00",
    ],
)
def test_times_in_any_unit_or_iso_form(read, time):
    assert datetime.fromtimestamp(NOON, UTC).isoformat() == "2016-04-01T12:00:00+00:00"
    items = [item | {"created_utc": time} for item in thread()]
    assert (
        as_lists(read(lines(items)))
        == as_lists(read(table(items), "a.csv"))
        == as_lists(read(lines(thread())))
    )


def test_a_parent_given_as_a_number_in_a_table(read):
    items = thread()
    items[2]["parent_id"] = int("123", 36)
    assert as_lists(read(table(items), "a.csv")) == as_lists(read(lines(thread())))


@pytest.mark.parametrize("name", ["a.parquet", "array.json", "a.zst_blocks"])
def test_a_truncated_file_is_refused(read, name):
    whole = SHAPES[name](thread())
    for length in (3, len(whole) // 3, len(whole) - 1):
        with pytest.raises(InputError):
            read(whole[:length], name)


def test_a_short_row_is_counted_and_placed(read):
    tally, _ = read(table(thread()) + b",x9,t3_p1\n", "a.csv")
    assert (tally.records, tally.broken) == (3, 1) and "a.csv, row 4" in tally.broken_places[0]


def test_both_sides_of_the_document_limit(read, monkeypatch):
    data = json.dumps(thread()).encode()
    monkeypatch.setattr(reddit_formats, "MAX_DOCUMENT_BYTES", len(data))
    assert read(data)[0].records == 3
    with pytest.raises(LimitError, match="one object a line"):
        read(data + b" ")


def test_comments_without_parents_are_comments(read):
    items = [{key: value for key, value in item.items() if "_id" not in key} for item in thread()[1:]]
    bare = [{key: value for key, value in item.items() if key != "body"} for item in items]
    for data, name in (
        (lines(items), "a.json"),
        (table(items), "a.csv"),
        (lines(bare), "tea_comments.jsonl"),
    ):
        ((block, records),) = read(data, name)[1].items()
        assert records[["thread", "parent"]].tolist() == [(UNKNOWN_THREAD, TOP_LEVEL)] * 2
    activity, graph = block_activity("", records), block_graph(block, records)
    assert (activity.threads, activity.comments, activity.shapes) == (0, 2, ())
    assert set(graph.properties["link"]) == {"https://www.reddit.com/r/tea/"}


def test_the_files_that_were_once_misread(read, data):
    def counts(name, **options):
        blocks = read((data / "misread" / name).read_bytes(), name, **options)[1]
        found = {block[1]: block_activity("", records) for block, records in blocks.items()}
        return {subreddit: (each.threads, each.comments) for subreddit, each in found.items()}

    assert counts("reddit_comments.csv") == {"kites": (1, 2)}
    assert counts("reddit_thread.json") == {"kites": (1, 1)}
    assert counts("reddit_no_parents.jsonl") == {"kites": (0, 3)}
    assert counts("reddit_profile.jsonl") == {"kites": (1, 0)}
    assert len(counts("reddit_profile.jsonl", profile_posts=True)) == 2


def test_permalinks_stand_for_ids(read):
    home = "https://www.reddit.com/r/tea/comments"
    rows = [
        f"{home}/p1/hello/c1/",
        f"{home}/p1/hello/c2/?context=3",
        "/r/tea/comments/p2/_/c3",
        f"{home}/p3/hi/",
    ]
    table = "author,created,link\n" + "".join(f"u/ann,2016-04-01 12:00,{link}\n" for link in rows)
    (records,) = read(table.encode(), "saved.csv")[1].values()
    found = block_activity("", records)
    assert (found.threads, found.comments) == (3, 3) and set(records["time"]) == {NOON}
    (plain,) = read(json.dumps(thread()[0]).encode())[1].values()
    assert set(records["account"]) == set(plain["account"])


def test_a_table_without_ids_names_the_missing_columns(read):
    with pytest.raises(InputError, match="no column id or subreddit"):
        read(b"author,created,body\nann,2016-04-01,hello\n", "saved.csv")


def test_a_long_cell_is_read_and_an_open_quote_swallows_no_rows(read):
    header, row = "id,subreddit,created_utc,body\n", f"c{{}},tea,{NOON},{{}}\n"
    assert read((header + row.format(1, "x" * 2**18) + row.format(2, "y")).encode(), "a.csv")[0].records == 2
    with pytest.raises(InputError, match=r"line 3: .* quote"):
        read((header + row.format(1, "x") + row.format(2, '"y') + row.format(3, "z")).encode(), "a.csv")
