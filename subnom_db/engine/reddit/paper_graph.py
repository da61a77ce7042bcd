"""The graph of section 3.3 of Al-Qadhi et al. (2022): a subreddit, its flairs, threads and comments.

S ↔ T and S ↔ F. A comment points to its parent, and T ↔ C unless the thread is that parent.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from ...model.arrays import IntArray, object_array
from ...model.graph import Graph
from ...model.reddit import TOP_LEVEL, UNKNOWN_THREAD, BlockName, Records, base36, thread_link
from .layout import RecordLayout, number_within


def block_graph(name: BlockName, records: Records) -> Graph:
    """Vertices have Reddit's own ids, a `kind` and a `link`.

    A thread whose submission is in another period, or in no file, is `t3_ID@PERIOD`. Comments whose
    threads are unknown share one stand-in.
    """
    period, subreddit = name
    layout = RecordLayout.of(records, np.array([0, len(records)]))
    flair_count = int(_flair_counts(layout)[0])
    threads = 1 + flair_count + np.arange(len(layout.first))
    comments = np.flatnonzero(layout.is_comment)
    vertex = len(threads) + flair_count + np.cumsum(layout.is_comment)
    nested = comments[layout.records["parent"][comments] != TOP_LEVEL]
    replies = np.flatnonzero(layout.parent >= 0)
    spokes = np.arange(1, 1 + flair_count + len(threads))
    ends = [
        (0 * spokes, spokes),
        (spokes, 0 * spokes),
        (vertex[comments], threads[layout.thread[comments]]),
        (threads[layout.thread[nested]], vertex[nested]),
        (vertex[replies], vertex[layout.parent[replies]]),
    ]
    sources, targets = (np.concatenate(column) for column in zip(*ends, strict=True))

    thread_ids, comment_ids = (
        base36(layout.records["thread"][layout.first]),
        base36(layout.records["id"][comments]),
    )
    home, thread_links = f"https://www.reddit.com/r/{subreddit}/", list(map(thread_link, thread_ids))
    ids = [
        f"r/{subreddit}@{period}",
        *(f"r/{subreddit}/flair{number}@{period}" for number in range(1, flair_count + 1)),
        *(
            f"t3_{thread}" if here else f"t3_{thread}@{period}"
            for thread, here in zip(thread_ids, layout.posted, strict=True)
        ),
        *(f"t1_{comment}" for comment in comment_ids),
    ]
    links = [
        *[home] * (1 + flair_count),
        *thread_links,
        *(
            f"{thread_links[thread]}_/{comment}/"
            for thread, comment in zip(layout.thread[comments].tolist(), comment_ids, strict=True)
        ),
    ]
    for place in np.flatnonzero(layout.records["thread"][layout.first] == UNKNOWN_THREAD).tolist():
        ids[threads[place]] = f"r/{subreddit}/unknown-threads@{period}"
        for stray in [threads[place], *vertex[layout.is_comment & (layout.thread == place)]]:
            links[stray] = home
    kinds = object_array(["subreddit", "flair", "thread", "comment"]).repeat(
        [1, flair_count, len(threads), len(comments)]
    )
    properties = {"kind": kinds, "link": object_array(links)}
    return Graph(object_array(ids), sources, targets, np.ones(len(sources)), True, properties)


def graph_sizes(layout: RecordLayout) -> tuple[IntArray, IntArray]:
    """How many vertices and edges `block_graph` gives each block."""

    def count(blocks: IntArray) -> IntArray:
        return np.bincount(blocks, minlength=layout.block_count)

    spokes, comments = (
        count(layout.thread_block) + _flair_counts(layout),
        count(layout.block[layout.is_comment]),
    )
    nested, replies = (
        count(layout.block[layout.records["parent"] >= 0]),
        count(layout.block[layout.parent >= 0]),
    )
    return 1 + spokes + comments, 2 * spokes + comments + nested + replies


def side_by_side(blocks: Mapping[BlockName, Graph]) -> Graph:
    """Blocks' graphs as one, in the given order.

    An id that files give in several blocks gets its block's name.
    """
    graphs = list(blocks.values())
    if len(graphs) == 1:
        return graphs[0]
    offsets = np.cumsum([0, *(graph.n_vertices for graph in graphs)])
    ids = np.concatenate([graph.ids for graph in graphs])
    if len(counts := Counter(ids.tolist())) < len(ids):
        ids = object_array(
            [
                vertex if counts[vertex] == 1 else f"{vertex.partition('@')[0]}@{period}/{subreddit}"
                for (period, subreddit), graph in blocks.items()
                for vertex in graph.ids
            ]
        )
    return Graph(
        ids,
        np.concatenate([graph.sources + offset for graph, offset in zip(graphs, offsets, strict=False)]),
        np.concatenate([graph.targets + offset for graph, offset in zip(graphs, offsets, strict=False)]),
        np.concatenate([graph.weights for graph in graphs]),
        True,
        {name: np.concatenate([graph.properties[name] for graph in graphs]) for name in graphs[0].properties},
    )


def _flair_counts(layout: RecordLayout) -> IntArray:
    flairs = np.r_[layout.records["account_flair"], layout.records["thread_flair"]].astype(np.int64)
    blocks = np.r_[layout.block, layout.block][flairs > 0]
    return np.bincount(blocks[number_within(blocks, flairs[flairs > 0])[1]], minlength=layout.block_count)
