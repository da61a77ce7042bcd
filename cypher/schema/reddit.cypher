CREATE CONSTRAINT subnom_reddit IF NOT EXISTS FOR (n:SubnomReddit) REQUIRE n.graph_key IS UNIQUE
