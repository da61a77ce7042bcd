// Whatever else can name a subreddit of this graph.
CALL () {
  MATCH (found:SubnomQuery|SubnomRename|SubnomReddit {graph_key: $graph_key}) RETURN found
  UNION ALL
  MATCH (:SubnomQuery {graph_key: $graph_key})<-[:SUBNOM_FOR]-(found:SubnomVerdict) RETURN found
  UNION ALL
  MATCH (:SubnomQuery {graph_key: $graph_key})-[found:NOMINATES]->() RETURN found
  UNION ALL
  MATCH (:SubnomJob {address: $name})<-[:RUN_OF*0..1]-(found) RETURN found
}
RETURN elementId(found) AS element, properties(found) AS properties, found IS :: NODE AS is_node
