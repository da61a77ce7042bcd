import json

import pytest

from subnom_db.engine.reddit.invent import write_invented_dumps
from subnom_db.loaders.reddit import read_dumps
from subnom_db.model.reddit import DumpOptions

APRIL = 1_459_468_800


@pytest.fixture(scope="session")
def dumps(tmp_path_factory):
    return write_invented_dumps(tmp_path_factory.mktemp("dumps"))


@pytest.fixture(scope="session")
def invented(dumps):
    """{period: {subreddit: records}}."""
    periods = {}
    for blocks in read_dumps(dumps, DumpOptions("month"), b"key")[1]:
        for (period, subreddit), records in blocks:
            periods.setdefault(period, {})[subreddit] = records
    return periods


@pytest.fixture(scope="session")
def line():
    """A dump line: a submission, or with `thread` a comment."""

    def make(own, thread=None, parent=None, **fields):
        usual = {"id": own, "subreddit": "tea", "author": "ann", "created_utc": APRIL}
        if thread:
            usual |= {"link_id": f"t3_{thread}", "parent_id": f"t1_{parent}" if parent else f"t3_{thread}"}
        return json.dumps(usual | fields).encode() + b"\n"

    return make


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read bytes as a file of that name, and return the tally and each block's records."""
    folder = tmp_path_factory.mktemp("lines")

    def run(data, name="RC.json", key=b"key", period="month", **options):
        (folder / name).write_bytes(data)
        tally, batches = read_dumps([folder / name], DumpOptions(period, **options), key)
        return tally, {block: records for blocks in batches for block, records in blocks}

    return run
