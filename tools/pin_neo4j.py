"""Rewrite the list of Neo4j's jars and their checksums. Run it after changing NEO4J_VERSION."""

import hashlib

import jgo
import requests

from subnom_db.store.private.download import JAR_LIST, NEO4J_VERSION, repository_url


def main() -> None:
    lines = []
    with requests.Session() as session:
        for artifact in jgo.resolve(f"org.neo4j:neo4j:{NEO4J_VERSION}"):
            if artifact.packaging != "jar":
                continue
            path = "/".join(
                [*artifact.groupId.split("."), artifact.artifactId, artifact.version, artifact.filename]
            )
            response = session.get(f"{repository_url()}/{path}", timeout=60)
            response.raise_for_status()
            lines.append(f"{path} {len(response.content)} {hashlib.sha256(response.content).hexdigest()}\n")
    JAR_LIST.write_text("".join(sorted(set(lines))), encoding="utf-8")


if __name__ == "__main__":
    main()
