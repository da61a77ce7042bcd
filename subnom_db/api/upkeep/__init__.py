"""Look after the database: the server, backups, checks and tokens."""
