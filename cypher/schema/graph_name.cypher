CREATE CONSTRAINT subnom_graph_name IF NOT EXISTS FOR (n:SubnomGraph) REQUIRE n.name IS UNIQUE
