MATCH (query:SubnomQuery {id: $id})
CALL { MATCH (draft:SubnomDraft) RETURN collect(draft.key) AS hidden }
UNWIND $rows AS row
MATCH (block:SubnomBlock {key: row.key})
WHERE NOT block._part IN hidden
CREATE (query)-[:NOMINATES {
  rank: row.rank, first_rank: row.rank, delta: row.delta, probability: row.probability,
  first_probability: row.probability, example: row.example, evidence: row.evidence
}]->(block)
RETURN count(*) AS created
