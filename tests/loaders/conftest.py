import pytest

from subnom_db.loaders.graphs import read_graph
from subnom_db.model.reading import ReadOptions


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file called `name`, with a node table if `nodes` is given."""

    def read(content, name="edges.csv", nodes=None, **options):
        paths = []
        for file_name, data in ((name, content), ("nodes.csv", nodes)):
            paths.append(None if data is None else tmp_path / file_name)
            if data is not None:
                paths[-1].write_bytes(data.encode() if isinstance(data, str) else data)
        return read_graph(paths[0], ReadOptions(nodes=paths[1], **options))

    return read
