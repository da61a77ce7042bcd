import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subnom_db.engine.reddit.activity_statistics import block_activity
from subnom_db.engine.reddit.layout import RecordLayout
from subnom_db.engine.reddit.paper_graph import block_graph, graph_sizes, side_by_side
from subnom_db.engine.reddit.profile import Profile, describe_blocks
from subnom_db.model.reddit import RECORD, SUBMISSION, Blocks, distinct_records

TEA = ("2016-04", "tea")
SMALL = st.integers(0, 6)


@st.composite
def any_records(draw):
    """With missing parents, parents in other threads, loops and cycles."""
    rows = draw(
        st.lists(
            st.tuples(SMALL, SMALL, st.integers(-2, 6), SMALL, SMALL, SMALL, SMALL), min_size=1, max_size=14
        )
    )
    records = np.array(rows, dtype=RECORD)
    records["thread"] = np.where(records["parent"] == SUBMISSION, records["id"], records["thread"])
    return distinct_records(records)


def test_the_edge_rules_of_the_paper(read, line):
    lines = [line("t", link_flair_text="News"), line("a", "t"), line("b", "t", "a"), line("c", "old", "gone")]
    graph = block_graph(TEA, read(b"".join(lines))[1][TEA])
    home, flair, old = "r/tea@2016-04", "r/tea/flair1@2016-04", "t3_old@2016-04"
    both_ways = {(home, flair), (home, "t3_t"), (home, old), ("t3_t", "t1_b"), (old, "t1_c")}
    expected = {("t1_a", "t3_t"), ("t1_b", "t1_a"), *both_ways, *(pair[::-1] for pair in both_ways)}
    assert sorted(zip(graph.ids[graph.sources], graph.ids[graph.targets], strict=True)) == sorted(expected)
    (b,) = graph.positions(["t1_b"])
    assert graph.properties["link"][b] == "https://www.reddit.com/comments/t/_/b/"
    assert graph.properties["kind"][b] == "comment"


@settings(max_examples=50)
@given(st.lists(any_records(), min_size=1, max_size=3))
def test_blocks_are_counted_and_described_alike_alone_or_together(parts):
    blocks = Blocks.of([(("2016-04", str(number)), records) for number, records in enumerate(parts)])
    graphs = {name: block_graph(name, records) for name, records in blocks}
    sizes = np.transpose(graph_sizes(RecordLayout.of(blocks.records, blocks.starts))).tolist()
    assert sizes == [[graph.n_vertices, graph.n_edges] for graph in graphs.values()]
    whole = side_by_side(graphs)
    assert len(set(whole.ids)) == whole.n_vertices
    for block, together in zip(blocks, describe_blocks(blocks), strict=True):
        alone = Profile.unpack(describe_blocks(Blocks.of([block]))[0].pack())
        np.testing.assert_array_equal(alone.statistics, together.statistics)
        assert sorted(alone.members) == sorted(together.members)


def test_statistics_owe_nothing_to_which_account_is_which(invented):
    records = invented["2024-01"]["teatalk"]
    other = records.copy()
    other["account"][other["account"] >> 1 != 0] ^= 0x5DEECE66D1234567
    first, second = describe_blocks(Blocks.of([(TEA, records), (TEA, other)]))
    assert first.statistics == pytest.approx(second.statistics, abs=0.01, nan_ok=True)


def test_activity_counts_and_shapes(read, line):
    lines = [
        line("t"),
        line("u", author="[deleted]"),
        line("a", "t", author="bo"),
        line("b", "t", "a", created_utc=1_459_558_800),
    ]
    found = block_activity("x", read(b"".join(lines))[1][TEA])
    assert (found.threads, found.comments, found.members) == (2, 2, 2)
    assert found.by_day == {"2016-04-01": 3, "2016-04-02": 1} and found.by_hour[:2] == (3, 1)
    assert found.thread_sizes == {"0": 1, "1": 0, "2-3": 1}
    assert (found.shapes[0].depth, found.shapes[0].parents) == (2, (-1, 0))
