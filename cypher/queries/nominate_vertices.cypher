MATCH (query:SubnomQuery {id: $id})
UNWIND $rows AS row
MATCH (vertex:SubnomVertex {_part: query.graph_key, id: row.key})
CREATE (query)-[:NOMINATES {
  rank: row.rank, first_rank: row.rank, score: row.score, first_score: row.score, example: row.example
}]->(vertex)
RETURN count(*) AS created
