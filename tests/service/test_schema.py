"""schemathesis against the service's own description. SUBNOM_FUZZ_EXAMPLES makes the run longer."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from subnom_db.api.jobs import runner as jobs

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# With made-up names, these could take in or take away what other tests keep in the shared store.
ON_THE_WHOLE_STORE = ("/api/drop", "/api/snapshots", "/api/refresh", "/api/tokens/revoke")
EXAMPLES = int(os.environ.get("SUBNOM_FUZZ_EXAMPLES", 8))


@pytest.fixture
def real_values(store, service, brain, reddit, corrupted, cleaning, name):
    """Made-up names seldom get past "not found", so half the requests name things that exist."""
    query, before = service.query(brain), {job.name for job in jobs.jobs(store)}
    jobs.add_job(store, name, reddit, "0 3 * * *", watch=["teatalk"])
    yield {
        "query": query,
        "cleaning": cleaning,
        "graph": reddit,
        "subreddit": "stampswap",
        "successor": "windriders",
        "address": corrupted[0],
        "examples": [f"{brain}:left/region_03"],
        "scope": f"{brain}:right",
        "block": f"{brain}:right/region_01",
        "name": name,
        "cron": "0 3 * * *",
        "time_limit": 0.05,
    }
    for job in jobs.jobs(store):
        if job.name not in before and job.address in (reddit, corrupted[0]):
            jobs.remove_job(store, job.name)


def test_schemathesis_finds_no_server_error(service, real_values):
    schema = schemathesis.openapi.from_dict(service.get("/openapi.json"))
    statuses = set()
    for result in schema.get_all_operations():
        operation = result.ok()
        if operation.path in ON_THE_WHOLE_STORE:
            continue
        cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode])

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(cases, st.booleans())
        def check(case, real):
            for part in (case.path_parameters, case.query, case.body):
                if real and isinstance(part, dict):
                    part.update({key: real_values[key] for key in part.keys() & real_values})
            if real and case.path == "/api/cleanings" and isinstance(case.body, dict):
                case.body["time_limit"] = real_values["time_limit"]
            response = case.call(base_url=service.url, headers=dict(service.http.headers), timeout=300)
            statuses.add(response.status_code)
            case.validate_response(response, checks=CHECKS)

        check()
    assert statuses >= {200, 404, 422}
