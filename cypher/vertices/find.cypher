// Part of other statements. From `graph` and `id` it yields `vertex`, the node that stands for that vertex.
// A packed graph gets such a node when it is first needed. One that a refresh has removed is a SubnomGone.
CALL (graph, id) {
  WITH coalesce(graph.native_part, graph.key) AS part,
    CASE WHEN graph.own THEN graph.name + ':' + id ELSE id END AS node_id
  OPTIONAL MATCH (gone:SubnomGone {graph: graph.name, id: node_id})
  WHERE EXISTS { MATCH (gone)-[:SUBNOM_OWNED_BY]->(owner) WHERE owner.key = graph.key }
  FOREACH (_ IN CASE WHEN gone IS NULL AND graph.native_part IS NULL AND graph.kind = 'graph' THEN [1] END |
    MERGE (added:SubnomVertex {_part: part, id: node_id})
    ON CREATE SET added.graph = graph.name, added._vertex = CASE WHEN graph.own THEN id END
  )
  WITH part, node_id, gone
  OPTIONAL MATCH (present:SubnomVertex {_part: part, id: node_id})
  WITH coalesce(present, gone) AS vertex
  WHERE vertex IS NOT NULL
  RETURN vertex
}
