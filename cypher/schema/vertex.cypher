CREATE CONSTRAINT subnom_vertex IF NOT EXISTS FOR (n:SubnomVertex) REQUIRE (n._part, n.id) IS UNIQUE
