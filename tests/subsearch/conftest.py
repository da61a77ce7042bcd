import pytest

from subnom_db.api.jobs import runner as jobs
from subnom_db.api.loading.saving import save_graph
from subnom_db.engine.simulate.corruption import corrupt
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import planted


@pytest.fixture
def load(store, name):
    """Stores a small corrupted graph under `name`, in place of any other, and returns its outliers' ids."""

    def load_corrupted(fraction=0.1):
        clean = draw(planted([45, 35], 0.55, 0.08), seed=1)
        drawn = corrupt(clean, fraction, "hubs", seed=1)
        save_graph(store, name, drawn.graph, clean.hierarchy, replace=True)
        return set(drawn.graph.ids[drawn.outliers])

    yield load_corrupted
    for job in jobs.jobs(store):
        if job.name.startswith(name):
            jobs.remove_job(store, job.name)
