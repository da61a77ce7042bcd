CREATE INDEX subnom_gone IF NOT EXISTS FOR (n:SubnomGone) ON (n.graph, n.id)
