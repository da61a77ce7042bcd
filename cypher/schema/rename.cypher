CREATE INDEX subnom_rename IF NOT EXISTS FOR (n:SubnomRename) ON (n.graph_key)
