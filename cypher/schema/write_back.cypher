CREATE CONSTRAINT subnom_write_back IF NOT EXISTS FOR (n:SubnomWriteBack) REQUIRE n.name IS UNIQUE
