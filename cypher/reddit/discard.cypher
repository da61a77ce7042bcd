// Moves what an update supersedes to a retired part, which a sweep deletes in batches.
CREATE (:SubnomPart:SubnomDraft {key: $trash, graph_key: $graph_key, retired: true, heartbeat: timestamp()})
WITH 1 AS once
CALL () {
  UNWIND $blob_names AS name
  MATCH (blob:SubnomBlob {_part: split(name, ' ')[0], name: name})
  WHERE blob.piece IS NOT NULL
  SET blob._part = $trash
}
CALL () {
  UNWIND $block_keys AS key
  MATCH (:SubnomBlock {key: key})<-[membership:SUBNOM_IN]-(vertex:SubnomVertex)
  WHERE vertex._part <> $part AND NOT EXISTS { (:SubnomDraft {key: vertex._part}) }
  DELETE membership
  SET vertex.id = elementId(vertex), vertex._part = $trash
  REMOVE vertex.graph
}
