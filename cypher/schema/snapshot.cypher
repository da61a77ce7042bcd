CREATE CONSTRAINT subnom_snapshot IF NOT EXISTS FOR (n:SubnomSnapshot) REQUIRE n.job IS UNIQUE
