"""Reddit dumps, tables and API responses to blocks of records."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from subnom_db.model.errors import InputError
from subnom_db.model.progress import progress
from subnom_db.model.reddit import Blocks, DumpOptions, DumpTally
from subnom_db.parallel import parallel_map

from .reddit_files import dump_files
from .reddit_formats import WHAT_A_DUMP_IS, read_chunks
from .reddit_records import Parsed, parse_chunk
from .reddit_sort import BlockSorter

# A file is refused once its broken lines pass both of these.
MAX_BROKEN_LINES = 100
MAX_BROKEN_SHARE = 0.1
_PLACES_REPORTED = 10


def read_dumps(paths: Sequence[Path], options: DumpOptions, key: bytes) -> tuple[DumpTally, Iterator[Blocks]]:
    """Read comment and submission files, or folders of them, to their end, and then stream the blocks.

    Account names and flairs are hashed with `key`, of up to 32 bytes. Memory is bounded by the largest block.
    """
    files = dump_files(paths)
    tally, sorter = DumpTally(), BlockSorter(options.period)
    try:
        with progress("Reading dumps", sum(file.stat().st_size for file in files)) as advance:
            chunks = (chunk for file in files for chunk in read_chunks(file, advance))
            parsed = parallel_map(partial(parse_chunk, options=options, key=key), chunks)
            for path, parts in groupby(parsed, lambda part: part.path):
                _add_file(path, parts, sorter, tally)
    except BaseException:
        sorter.close()
        raise
    return tally, sorter.batches()


def _add_file(path: Path, parts: Iterable[Parsed], sorter: BlockSorter, tally: DumpTally) -> None:
    lines = sound = broken = 0
    places: list[str] = []
    for part in parts:
        places += [
            f"{path}, {part.unit} {lines + line + 1}: {why}"
            for line, why in part.broken[: _PLACES_REPORTED - len(places)]
        ]
        lines += part.line_count
        sound += len(part.records) + part.filtered + part.without_subreddit + part.profile_posts
        broken += len(part.broken)
        if broken > max(MAX_BROKEN_LINES, MAX_BROKEN_SHARE * (sound + broken)) or (broken and not sound):
            raise InputError(
                f"{broken:,} of the first {lines:,} {part.unit}s are broken, starting with {places[0]}. "
                + WHAT_A_DUMP_IS
            )
        sorter.add(part.records, part.subreddits, part.subreddit_of_record)
        tally.records += len(part.records)
        tally.profile_posts += part.profile_posts
        tally.filtered += part.filtered
        tally.without_subreddit += part.without_subreddit
    tally.broken += broken
    tally.broken_places += places[: _PLACES_REPORTED - len(tally.broken_places)]
