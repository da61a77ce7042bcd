"""Rewrite the list of Neo4j's jars and their checksums. Run it after changing NEO4J_VERSION.

With the arguments VERSION FOLDER, download that version's jars there instead, to run the tests against.
"""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path

import jgo
import requests

from subnom_db.store.private.download import JAR_LIST, NEO4J_VERSION, repository_url


def jars(version: str) -> Iterator[tuple[str, bytes]]:
    """Each jar's path in the repository, and its contents."""
    with requests.Session() as session:
        for artifact in jgo.resolve(f"org.neo4j:neo4j:{version}"):
            if artifact.packaging != "jar":
                continue
            path = "/".join(
                [*artifact.groupId.split("."), artifact.artifactId, artifact.version, artifact.filename]
            )
            response = session.get(f"{repository_url()}/{path}", timeout=60)
            response.raise_for_status()
            yield path, response.content


def pin() -> None:
    lines = {f"{path} {len(data)} {hashlib.sha256(data).hexdigest()}\n" for path, data in jars(NEO4J_VERSION)}
    JAR_LIST.write_text("".join(sorted(lines)), encoding="utf-8")


def download(version: str, folder: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, data in jars(version):
        Path(folder, Path(path).name).write_bytes(data)


if __name__ == "__main__":
    if sys.argv[1:]:
        download(*sys.argv[1:])
    else:
        pin()
