CREATE CONSTRAINT subnom_visit IF NOT EXISTS FOR (n:SubnomVisit) REQUIRE (n.reviewer, n.subject) IS UNIQUE
