CREATE CONSTRAINT subnom_blob IF NOT EXISTS FOR (n:SubnomBlob) REQUIRE (n._part, n.name, n.piece) IS UNIQUE
