"""The HTTP API and the pages: thin layers over `subnom_db.api`."""
