CREATE INDEX subnom_vertex_graph IF NOT EXISTS FOR (n:SubnomVertex) ON (n.graph)
