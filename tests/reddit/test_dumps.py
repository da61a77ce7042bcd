import bz2
import gzip
import json
import lzma
from datetime import date

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from subnom_db.loaders import reddit_files, reddit_sort
from subnom_db.loaders.reddit import read_dumps
from subnom_db.model.errors import InputError, LimitError
from subnom_db.model.limits import MAX_LINE_BYTES
from subnom_db.model.reddit import (
    AUTOMODERATOR,
    DELETED,
    SUBMISSION,
    TOP_LEVEL,
    DumpOptions,
    pack_records,
    unpack_records,
)

TEA = ("2016-04", "tea")


def long_window(data):
    """As Pushshift wrote them: streamed, so the frame asks for the whole 2 GiB."""
    frame = bytearray(zstandard.ZstdCompressor(write_content_size=False, write_checksum=True).compress(data))
    frame[5] = (31 - 10) << 3
    return bytes(frame)


COMPRESSORS = {"zst": long_window, "bz2": bz2.compress, "xz": lzma.compress, "gz": gzip.compress}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('ab"\\{}[]:,\n\0é🙂'),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "author", "link_id", "x"]), inner, max_size=3)
    ),
    max_leaves=8,
)


def as_lists(blocks):
    return {name: records.tolist() for name, records in blocks.items()}


@pytest.fixture(scope="module")
def sample(line):
    return line("a") + b"".join(line(f"c{number}", "a", author=f"u{number % 7}") for number in range(300))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_archives_read_like_plain_files_also_when_concatenated(read, sample, suffix):
    parts = COMPRESSORS[suffix](sample[:1000]) + COMPRESSORS[suffix](sample[1000:])
    assert as_lists(read(parts, f"RC.{suffix}")[1]) == as_lists(read(sample)[1])


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_truncated_archive_is_an_error_wherever_it_is_cut(read, sample, suffix):
    whole = COMPRESSORS[suffix](sample)
    for length in [0, 1, 5, *range(9, len(whole), 41), *range(len(whole) - 5, len(whole))]:
        with pytest.raises(InputError, match="truncated"):
            read(whole[:length], f"RC.{suffix}")


def test_the_quirks_of_each_era(read, line):
    tally, blocks = read(
        b"\xef\xbb\xbf"
        + line("a", created_utc="1459468800", author="[deleted]").replace(b"\n", b"\r\n\n")
        + line(
            "b",
            "a",
            created_utc=1459468801.0,
            parent_id=int("a", 36),
            author="AutoModerator",
        )
        + line("c", "a", parent_id=int("b", 36), body="NUL").replace(b"NUL", b"\0")
        + b"\0\0"
        + line("d", "a", "a", subreddit=" TEA", author_flair_text="\ud83d", created_utc="1.4594688e9")
        + line("e", "a", subreddit=None)
        + line("c", "a", author="someone else").rstrip()
    )
    records = blocks[TEA]
    assert (tally.records, tally.broken, tally.without_subreddit) == (5, 0, 1)
    assert records["id"].tolist() == [10, 11, 12, 13]
    assert records["parent"].tolist() == [SUBMISSION, TOP_LEVEL, 11, 10]
    assert records["account"][:2].tolist() == [DELETED, AUTOMODERATOR]
    assert records["account"][2] == records["account"][3]
    assert (records["account_flair"] > 0).tolist() == [False, False, False, True]


@given(
    extras=st.dictionaries(st.text('abid"\\{', max_size=4).filter(lambda key: key != "id"), JSON, max_size=6),
    author=st.text('aB"\\}é🙂', max_size=8),
    ascii_only=st.booleans(),
    separators=st.sampled_from([(",", ":"), (", ", ": "), (" ,\t", " : ")]),
    shuffler=st.randoms(),
)
def test_other_fields_and_spelling_change_nothing(
    read, line, extras, author, ascii_only, separators, shuffler
):
    plain = line("z9", "a", "b", author=author)
    fields = [*json.loads(plain).items(), *extras.items()]
    shuffler.shuffle(fields)
    text = json.dumps(dict(fields), ensure_ascii=ascii_only, separators=separators)
    assert as_lists(read(text.encode())[1]) == as_lists(read(plain)[1])


@given(
    st.lists(
        st.sampled_from(
            [b'"id"', b'"author":', b'"created_utc":1', *(bytes([b]) for b in b'{}":,\\ t1_\n\xff')]
        ),
        max_size=40,
    )
)
def test_noise_never_harms_the_lines_around_it(read, line, noise):
    blocks = read(line("a") + b"".join(noise) + b"\n" + line("b", "a"))[1]
    assert blocks[TEA]["id"].tolist() == [10, 11]


def test_broken_lines_are_counted_and_placed_across_chunks(read, line, sample, monkeypatch):
    monkeypatch.setattr(reddit_files, "CHUNK_BYTES", 1_000)
    glued = line("x", "a")[:30] + line("y", "a")
    bad_escape = line("w", "a", author="A").replace(b'"A"', b'"\\q"')
    tally, blocks = read(sample + glued + b"\n" + line("z", "a", created_utc="soon") + b"[]\n" + bad_escape)
    assert (tally.broken, len(blocks[TEA])) == (4, 301)
    assert [place.split(", ", 1)[1] for place in tally.broken_places[:2]] == [
        "line 302: it is not a JSON object, or has the wrong number of columns",
        "line 304: its created_utc is not a time",
    ]


@pytest.mark.parametrize(
    "data",
    [b"id,author\n1,ann\n", '{"id": "a"}\n'.encode("utf-16"), b"x\n" * 10**6],
    ids=["csv", "utf-16", "noise"],
)
def test_a_file_that_is_no_dump_is_refused(read, data):
    with pytest.raises(InputError, match="one JSON object a line"):
        read(data)


def test_both_sides_of_the_line_limit(read, line):
    room = MAX_LINE_BYTES - len(line("a", body="").rstrip())
    assert read(line("a", body="x" * room))[0].records == 1
    with pytest.raises(LimitError, match="16 MiB"):
        read(gzip.compress(line("b") + line("a", body="x" * (room + 1)), 1), "RC.gz")


def test_an_archive_that_expands_without_end_is_refused(read, line, monkeypatch):
    monkeypatch.setattr(reddit_files, "FREE_EXPANSION_BYTES", 2**20)
    with pytest.raises(LimitError, match="expands"):
        read(zstandard.compress(line("a") + b" " * 2**24), "RC.zst")


def test_periods_are_in_utc_and_filters_keep_both_end_days(read, line):
    monday = 1_451_865_600
    data = b"".join(line(f"a{gap + 1}", created_utc=monday + gap) for gap in (-1, 0, 86_399, 86_400))
    data += line("b", subreddit="coffee", created_utc=monday)
    assert {name: len(rows) for name, rows in read(data, period="week")[1].items()} == {
        ("2015-W53", "tea"): 1,
        ("2016-W01", "tea"): 3,
        ("2016-W01", "coffee"): 1,
    }
    day = date(2016, 1, 4)
    tally, _ = read(data, subreddits=frozenset({"TEA"}), since=day, until=day)
    assert (tally.records, tally.filtered) == (2, 3)


def test_hashes_depend_on_the_key_and_not_on_case(read, line):
    def account(author, key):
        return read(line("a", author=author), key=key)[1][TEA]["account"][0]

    assert account("Ann", b"one") == account("ann", b"one") != account("ann", b"two")


def test_spilling_to_disk_and_reading_a_folder_give_the_same_blocks(dumps, invented, monkeypatch):
    monkeypatch.setattr(reddit_files, "CHUNK_BYTES", 50_000)
    monkeypatch.setattr(reddit_sort, "RUN_RECORDS", 1_000)
    monkeypatch.setattr(reddit_sort, "BATCH_RECORDS", 700)
    batches = list(read_dumps([dumps[0].parent, dumps[1]], DumpOptions("month"), b"key")[1])
    found = [block for blocks in batches for block in blocks]
    assert len(batches) > 20 and len(found) == sum(map(len, invented.values()))
    assert all(np.array_equal(records, invented[period][name]) for (period, name), records in found)


@given(st.integers(0, 10**6), st.integers(1, 255))
def test_a_damaged_packed_block_is_noticed(invented, place, flip):
    records = invented["2024-01"]["teatalk"]
    packed = bytearray(pack_records(records))
    packed[place % len(packed)] ^= flip
    try:
        assert np.array_equal(unpack_records(bytes(packed)), records)
    except InputError as error:
        assert "damaged" in str(error)


def test_every_real_format_loads_with_no_line_lost(data):
    for path in sorted((data / "reddit/formats").iterdir()):
        opener = {".zst": zstandard.open, ".bz2": bz2.open, ".xz": lzma.open}.get(path.suffix, open)
        window = {"dctx": zstandard.ZstdDecompressor(max_window_size=2**31)} if path.suffix == ".zst" else {}
        with opener(path, "rt", encoding="utf-8", **window) as file:
            lines = list(map(json.loads, file))
        blocks = read_dumps([path], DumpOptions(profile_posts=True), b"key")[1]
        found = {
            (name[1], *row)
            for batch in blocks
            for name, rows in batch
            for row in rows[["id", "time"]].tolist()
        }
        assert found == {
            (each["subreddit"], int(each["id"], 36), int(float(each["created_utc"]))) for each in lines
        }


def test_a_cluster_reads_the_same_blocks(dumps, invented):
    distributed = pytest.importorskip("distributed")
    from subnom_db.parallel import use_scheduler

    with (
        distributed.LocalCluster(
            n_workers=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        use_scheduler(cluster.scheduler_address),
    ):
        found = [
            block for blocks in read_dumps(dumps[:2], DumpOptions("month"), b"key")[1] for block in blocks
        ]
    assert as_lists({name: records for (_, name), records in found}) == as_lists(invented["2024-01"])
