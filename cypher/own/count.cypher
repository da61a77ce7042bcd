// A quoted label takes the place of the markers: only then does Neo4j answer from its own counts.
CALL () { MATCH (node:/*LABEL*/) RETURN count(node) AS nodes }
CALL () { MATCH (:/*LABEL*/)-[link]->() RETURN count(link) AS links }
RETURN nodes, links
