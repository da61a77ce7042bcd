CREATE CONSTRAINT subnom_session IF NOT EXISTS FOR (n:SubnomSession) REQUIRE n.hash IS UNIQUE
