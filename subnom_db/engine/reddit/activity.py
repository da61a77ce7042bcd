"""A block's activity and thread shapes, for a person to compare two subreddits by eye."""

import numpy as np

from ...model.lineage import Activity, ThreadShape
from ...model.reddit import UNKNOWN_THREAD, Records, base36, thread_link
from .layout import Layout

_SHAPE_QUANTILES = (1.0, 0.99, 0.95, 0.9, 0.75, 0.5)
_COMMENTS_DRAWN = 200


def block_activity(address: str, records: Records) -> Activity:
    layout = Layout.of(records, np.array([0, len(records)]))
    days, by_day = np.unique((layout.time // 86_400).astype("datetime64[D]"), return_counts=True)
    known = np.flatnonzero(layout.records["thread"][layout.first] != UNKNOWN_THREAD)
    size_classes = np.bincount(np.frexp(layout.thread_size[known])[1]).tolist()
    by_size = known[np.argsort(layout.thread_size[known], kind="stable")]
    shown = dict.fromkeys(
        by_size[round(share * (len(known) - 1))] for share in _SHAPE_QUANTILES if len(known)
    )
    return Activity(
        address,
        len(known),
        int(layout.is_comment.sum()),
        int(layout.is_person[layout.members[1]].sum()),
        dict(zip(map(str, days), by_day.tolist(), strict=True)),
        tuple(np.bincount(layout.time // 3_600 % 24, minlength=24).tolist()),
        {
            str(bits) if bits < 2 else f"{2 ** (bits - 1)}-{2**bits - 1}": count
            for bits, count in enumerate(size_classes)
        },
        tuple(_shape(layout, thread) for thread in shown),
    )


def _shape(layout: Layout, thread: int) -> ThreadShape:
    start, size = int(layout.first[thread] + layout.posted[thread]), int(layout.thread_size[thread])
    parents = layout.parent[start : start + min(size, _COMMENTS_DRAWN)] - start
    return ThreadShape(
        thread_link(*base36(layout.records["thread"][layout.first[[thread]]])),
        size,
        int(layout.depth[start : start + size].max(initial=-1)) + 1,
        tuple(np.where((parents >= 0) & (parents < np.arange(len(parents))), parents, -1).tolist()),
    )
