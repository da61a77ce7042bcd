"""The `subnom` command: parse, call the API, print."""
