MATCH (graph:SubnomGraph {key: $graph_key})
UNWIND $ids AS id
/*vertices/find*/
RETURN count(vertex) AS found
