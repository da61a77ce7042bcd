UNWIND $rows AS row
CALL (row) {
  MATCH (node) WHERE row.is_node AND elementId(node) = row.element
  SET node += row.changes
}
CALL (row) {
  MATCH ()-[nomination]->() WHERE NOT row.is_node AND elementId(nomination) = row.element
  SET nomination += row.changes
}
