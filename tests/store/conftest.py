import pytest

from subnom_db.api.loading.saving import save_graph
from subnom_db.engine.simulate.brain import mirrored_brain


@pytest.fixture
def brain(store, name):
    """The name of a stored made-up connectome with five regions a side."""
    save_graph(store, name, *mirrored_brain(5))
    return name


@pytest.fixture
def cypher(store):
    """Runs a statement with the plain driver."""

    def run(text, **parameters):
        with store.session("WRITE") as session:
            return [tuple(record) for record in session.run(text, parameters)]

    return run
