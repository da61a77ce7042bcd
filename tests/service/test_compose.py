"""Runs the compose file's three processes outside Docker, with its commands, environment and checks."""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from benchmarks.service_load import client, mixed_load
from subnom_db.api.jobs.runner import add_job
from subnom_db.api.loading.saving import save_graph
from subnom_db.api.upkeep.check import check
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.store.connection import Store
from subnom_db.store.endpoint import Endpoint
from subnom_db.store.private import java
from subnom_db.store.private.download import NEO4J_VERSION, library_folder

DOCKER = Path(__file__).parents[2] / "docker"
DOCKERFILE = (DOCKER / "Dockerfile").read_text()
COMPOSE = (DOCKER / "compose.yaml").read_text()


def services(text, variables):
    def value(match):
        name, operator, fallback = match.groups()
        return variables[name] if operator == "?" else variables.get(name, fallback)

    while (filled := re.sub(r"\$\{(\w+):([-?])([^${}]*)\}", value, text)) != text:
        text = filled
    return yaml.safe_load(text)["services"]


def instruction(name):
    return re.findall(rf"^{name} (.+)", DOCKERFILE, re.MULTILINE)[-1]


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


class Stack(ExitStack):
    """Names and ports inside the containers become free ports on loopback."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.password = folder, secrets.token_hex(12)
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            self.ports = {"7687": str(one.getsockname()[1]), "8000": str(other.getsockname()[1])}
        self.services = services(self.local(COMPOSE), {"NEO4J_PASSWORD": self.password})

    def local(self, text):
        text = text.replace("//neo4j:", "//127.0.0.1:").replace("0.0.0.0", "127.0.0.1")
        return re.sub("7687|8000", lambda match: self.ports[match[0]], text)

    def set_up_neo4j(self):
        """As the Neo4j image's entry point does. Neo4j refuses to start with an unknown setting."""
        environment = dict(self.services["neo4j"]["environment"])
        password = environment.pop("NEO4J_AUTH").removeprefix("neo4j/")
        settings = {
            name[6:].replace("_", ".").replace("..", "_"): value for name, value in environment.items()
        }
        settings |= {"server.bolt.enabled": "true", "server.bolt.listen_address": self.local("0.0.0.0:7687")}
        (self.folder / "conf").mkdir()
        (self.folder / "conf" / "neo4j.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        java.set_initial_password(library_folder(), self.folder, password)

    def start_neo4j(self):
        return self._start("neo4j", java.server_command(library_folder(), self.folder))

    def start(self, name):
        arguments = self.services[name].get("command") or json.loads(self.local(instruction("CMD")))
        return self._start(name, json.loads(instruction("ENTRYPOINT")) + arguments)

    def healthy(self, name):
        command = self.services[name]["healthcheck"]["test"][1:]
        return subprocess.run(command, env=self._environment(name), capture_output=True).returncode == 0

    def _start(self, name, command):
        options = {
            "env": self._environment(name),
            "cwd": self.folder,
            "stdout": subprocess.PIPE,
            "text": True,
        }
        process = self.enter_context(subprocess.Popen(command, **options))
        self.callback(process.kill)
        return process

    def _environment(self, name):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        frugal = {"_JAVA_OPTIONS": os.environ["_JAVA_OPTIONS"], "OMP_NUM_THREADS": "1"}
        return {"PATH": path, "HOME": str(Path.home()), **frugal, **self.services[name]["environment"]}


def test_the_files_are_safe_by_default():
    with pytest.raises(KeyError, match="NEO4J_PASSWORD"):
        services(COMPOSE, {})
    described = services(COMPOSE, {"NEO4J_PASSWORD": "chosen"})
    assert [port for each in described.values() for port in each.get("ports", [])] == ["127.0.0.1:8000:8000"]
    assert described["service"]["environment"]["SUBNOM_TOKEN"] == ""
    assert all(each["healthcheck"] and each["volumes"] for each in described.values())
    assert NEO4J_VERSION.startswith(
        described["neo4j"]["image"].removeprefix("neo4j:").removesuffix("community")[:-1]
    )
    assert int(instruction("USER")) > 0


def test_the_stack_serves_clients_through_a_database_restart_and_runs_jobs(tmp_path):
    with Stack(tmp_path) as stack:
        stack.set_up_neo4j()
        neo4j = stack.start_neo4j()
        wait_until(lambda: stack.healthy("neo4j"))
        service, jobs = stack.start("service"), stack.start("jobs")
        (token,) = re.findall(
            stack.local(r"http://localhost:8000/sign-in\?token=(\S+)"), service.stdout.readline()
        )
        wait_until(lambda: stack.healthy("service"))
        assert stack.healthy("jobs")

        url = stack.local("http://127.0.0.1:8000")
        http = stack.enter_context(client(url, token))
        endpoint = Endpoint(stack.local("bolt://neo4j:7687"), password=stack.password)
        store = stack.enter_context(Store(lambda: endpoint))
        save_graph(store, "brain", *mirrored_brain(4))

        def restart_database(outcome):
            wait_until(lambda: len(outcome.verdicts) > 10)
            assert not outcome.errors
            neo4j.kill()
            neo4j.wait()
            stack.start_neo4j()
            assert (http.get("/health").status_code, http.get("/ready").status_code) == (200, 503)
            answered = len(outcome.verdicts)
            wait_until(lambda: len(outcome.verdicts) > answered + 10)

        outcome = mixed_load(store, url, "brain", restart_database, clients=20)
        # A slow machine can take longer to restart than a request waits.
        assert {response.json()["error"] for response in outcome.errors} <= {"database_unavailable"}
        assert outcome.lost(store) == 0 and check(store) == []
        assert stack.healthy("service")

        add_job(store, "nightly", "brain:left", "0 3 * * *", due_now=True, communities=2, starts=1)
        wait_until(lambda: http.get("/api/jobs").json()["items"][0]["last_status"] not in (None, "running"))
        assert http.get("/api/jobs/history").json()["items"][0]["status"] == "succeeded"
        for process in (service, jobs):
            process.terminate()
            assert process.wait(60) == 0
