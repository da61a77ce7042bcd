"""Loading Reddit dumps, beside a loop that only parses."""

import io
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import zstandard

from subnom_db.api.reddit.load import pack_blocks
from subnom_db.loaders.reddit import read_dumps
from subnom_db.model.reddit import RECORD, DumpOptions, base36
from subnom_db.parallel import parallel_map

from .harness import DATA, Table

SIZES = (100_000, 400_000)
LINES_PER_SUBREDDIT = 150
# An assumption: about 250 million comments and submissions a month.
WHOLE_SITE_LINES = 3_000_000_000
_JANUARY, _MARCH = 1_640_995_200, 1_646_092_800
_VARIED = ("id", "link_id", "parent_id", "author", "subreddit", "created_utc")


def write_dump(path: Path, count: int) -> int:
    """Real full-width lines, given new ids, accounts, subreddits and times.

    Returns the bytes before compression.
    """
    templates = []
    for line in (DATA / "reddit/formats/RC_2019-10.ndjson").read_text(encoding="utf-8").splitlines():
        text = json.dumps(json.loads(line) | {name: f"<{name}>" for name in _VARIED}, separators=(",", ":"))
        text = text.replace("%", "%%").replace('"<created_utc>"', "%(created_utc)d")
        for name in _VARIED:
            text = text.replace(f"<{name}>", f"%({name})s")
        templates.append(text + "\n")
    rng, numbers = np.random.default_rng(0), np.arange(count)
    thread = np.maximum(numbers // 12 - rng.geometric(0.01, count), 0)
    subreddit = ((count / LINES_PER_SUBREDDIT) ** rng.random(count // 12 + 1)).astype(int)[thread]
    # One subreddit is renamed in February, which gives `track` something to find.
    times = _JANUARY + numbers * (_MARCH - _JANUARY) // count
    subreddit[(subreddit == 20) & (times >= _JANUARY + 31 * 86_400)] = 0
    order = np.argsort(thread, kind="stable")
    previous = np.empty(count, dtype=int)
    previous[order] = np.roll(order, 1)
    replies = (thread[previous] == thread) & (rng.random(count) < 0.6)
    account = subreddit * 97 + (3_000 ** rng.random(count)).astype(int)
    ids, links = base36(36**6 + numbers), base36(36**5 + thread)
    columns = zip(
        numbers.tolist(),
        previous.tolist(),
        replies.tolist(),
        account.tolist(),
        subreddit.tolist(),
        times.tolist(),
        strict=True,
    )
    size = 0
    with zstandard.open(path, "wb", cctx=zstandard.ZstdCompressor(3, threads=-1)) as file:
        for number, parent, is_reply, author, name, created in columns:
            link = f"t3_{links[number]}"
            values = (
                ids[number],
                link,
                f"t1_{ids[parent]}" if is_reply else link,
                f"user{author}",
                f"sub{name}",
                created,
            )
            line = (
                templates[number * 7919 % len(templates)] % dict(zip(_VARIED, values, strict=True))
            ).encode()
            file.write(line)
            size += len(line)
    return size


def only_parse(path: Path) -> None:
    with path.open("rb") as file:
        stream = zstandard.ZstdDecompressor(max_window_size=2**31).stream_reader(file)
        for line in io.TextIOWrapper(stream, encoding="utf-8"):
            json.loads(line)


def to_blocks(path: Path) -> int:
    return sum(len(blocks.names) for blocks in read_dumps([path], DumpOptions("month"), b"key")[1])


def to_stored_bytes(path: Path) -> int:
    batches = parallel_map(pack_blocks, read_dumps([path], DumpOptions("month"), b"key")[1])
    return sum(len(block.records) + len(block.profile) for batch in batches for block in batch)


def cpu_seconds(work: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    work(path)
    return time.process_time() - start


def run() -> Iterator[Table]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        to_stored_bytes(DATA / "reddit/formats/RC_2006-01.zst")
        for count in SIZES:
            path = Path(folder, f"RC_{count}.zst")
            width = write_dump(path, count) // count
            parse, blocks, described = (
                cpu_seconds(work, path) for work in (only_parse, to_blocks, to_stored_bytes)
            )
            rows.append([count, width, parse, blocks, parse / blocks, described, parse / described])
        stored = to_stored_bytes(path) / count
    yield Table(
        "From dump lines to blocks",
        "One .zst file of real October 2019 comment lines with new ids, accounts and times, over two "
        "months. The loop decompresses and calls `json.loads`. Blocks are grouped, sorted and free of "
        "repeats; described blocks are also compressed and have the profile that the Δs compare. CPU "
        "seconds, over all threads.",
        [
            "Lines",
            "Bytes a line",
            "Parsing loop",
            "To blocks",
            "Times faster",
            "To described blocks",
            "Times faster",
        ],
        rows,
    )
    rate = count / described
    yield Table(
        "A whole-site year: an estimate",
        f"Not measured. It scales the last row above to an assumed {WHOLE_SITE_LINES:,} lines, loaded a "
        "month at a time, and leaves out writing to Neo4j. Real archives decompress more slowly than this "
        "file, and each takes 2 GiB more memory for its window.",
        ["Lines a CPU second", "CPU hours", "GB in Neo4j", "GB of temporary file for one month"],
        [
            [
                round(rate, -3),
                WHOLE_SITE_LINES / rate / 3_600,
                WHOLE_SITE_LINES * stored / 1e9,
                WHOLE_SITE_LINES / 12 * RECORD.itemsize / 1e9,
            ]
        ],
    )
