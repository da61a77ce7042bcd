"""Made-up dump files, for demonstrations and tests."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import accumulate, count
from pathlib import Path
from random import Random
from typing import Any

MONTHS = ("2024-01", "2024-02", "2024-03", "2024-04")
RENAMED, SUCCESSOR = "kitefliers", "windriders"
"""The first vanishes after March, and comes back in April as the second, with new accounts."""
DISBANDED = "stampswap"
"""Vanishes after March and has no successor."""

_STAYING = (
    "breadlab",
    "chessnook",
    "fernfans",
    "knotcraft",
    "mapmakers",
    "nightsky",
    "pondlife",
    "teatalk",
    "tramspotting",
    "woodturning",
)
_NEWCOMERS = ("mossgarden", "rockpools", "sundials")


@dataclass(frozen=True)
class _Community:
    accounts: list[str]
    weights: list[float]
    """Cumulative."""
    threads: int
    comments_per_thread: float
    reply_share: float
    poster_share: float
    deleted_share: float
    flair_share: float
    peak_hour: float
    delay: float


def write_invented_dumps(folder: Path, seed: int = 0) -> list[Path]:
    """Write RC_MONTH.jsonl and RS_MONTH.jsonl for each of `MONTHS`: about 25,000 lines of 16 subreddits."""
    rng, ids = Random(seed), count(36**5)
    communities = {name: _invent(name, rng) for name in (RENAMED, DISBANDED, *_STAYING, *_NEWCOMERS)}
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for month in MONTHS:
        if month == MONTHS[-1]:
            old = communities[RENAMED]
            communities[SUCCESSOR] = replace(old, accounts=[f"new_{name}" for name in old.accounts])
        absent = (RENAMED, DISBANDED) if month == MONTHS[-1] else _NEWCOMERS
        start = datetime.fromisoformat(f"{month}-01").replace(tzinfo=UTC).timestamp()
        lines = [
            line | {"subreddit": name}
            for name, community in communities.items()
            if name not in absent
            for _ in range(round(community.threads * rng.uniform(0.85, 1.15)))
            for line in _thread(community, start, ids, rng)
        ]
        lines.sort(key=lambda line: line["created_utc"])
        for prefix, comments in (("RC", True), ("RS", False)):
            paths.append(folder / f"{prefix}_{month}.jsonl")
            text = "".join(json.dumps(line) + "\n" for line in lines if ("link_id" in line) == comments)
            paths[-1].write_text(text, encoding="utf-8")
    return paths


def _invent(name: str, rng: Random) -> _Community:
    size, skew = rng.randint(50, 300), rng.uniform(0.3, 1.3)
    return _Community(
        accounts=[f"{name}_{number}" for number in range(size)],
        weights=list(accumulate((rank + 1) ** -skew for rank in range(size))),
        threads=rng.randint(50, 90),
        comments_per_thread=rng.uniform(3, 10),
        reply_share=rng.uniform(0.15, 0.8),
        poster_share=rng.uniform(0.02, 0.35),
        deleted_share=rng.uniform(0, 0.15),
        flair_share=rng.choice((0, 0.3, 0.6, 0.9)),
        peak_hour=rng.uniform(0, 24),
        delay=300 * 12 ** rng.random(),
    )


def _thread(
    community: _Community, month_start: float, ids: Iterator[int], rng: Random
) -> list[dict[str, Any]]:
    def post(time: float, author: str | None = None) -> dict[str, Any]:
        author = author or rng.choices(community.accounts, cum_weights=community.weights)[0]
        shown = "[deleted]" if rng.random() < community.deleted_share else author
        return {"id": f"{next(ids):x}", "author": shown, "created_utc": int(time)}

    hour = rng.gauss(community.peak_hour, 3) % 24
    thread = post(month_start + 86_400 * rng.randrange(26) + 3_600 * hour)
    thread["link_flair_text"] = (
        rng.choice(("Question", "Photo", "News")) if rng.random() < community.flair_share else None
    )
    link, comments = f"t3_{thread['id']}", list[dict[str, Any]]()
    for _ in range(int(rng.expovariate(1 / community.comments_per_thread))):
        parent = rng.choice(comments[-4:]) if comments and rng.random() < community.reply_share else thread
        author = thread["author"] if rng.random() < community.poster_share else None
        comment = post(parent["created_utc"] + rng.expovariate(1 / community.delay), author)
        comments.append(
            comment | {"link_id": link, "parent_id": link if parent is thread else f"t1_{parent['id']}"}
        )
    return [thread, *comments]
