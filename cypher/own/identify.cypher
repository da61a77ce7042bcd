UNWIND $element_ids AS element_id
MATCH (node) WHERE elementId(node) = element_id
RETURN element_id, labels(node) AS labels, node._part AS part,
  CASE WHEN node:SubnomBlock THEN node.address WHEN node:SubnomVertex THEN coalesce(node._vertex, node.id) END AS name
