CREATE CONSTRAINT subnom_hierarchy IF NOT EXISTS FOR (n:SubnomHierarchy) REQUIRE (n.graph_key, n.name) IS UNIQUE
