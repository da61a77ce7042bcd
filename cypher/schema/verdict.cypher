CREATE CONSTRAINT subnom_verdict IF NOT EXISTS FOR (n:SubnomVerdict) REQUIRE (n.query, n.sequence) IS UNIQUE
