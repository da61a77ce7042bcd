"""Limits on input, set above real use. docs/limits.md lists them."""

MAX_NAME_LENGTH = 200
# Neo4j's index keys stop near 8 kB, and a character takes up to 4 bytes.
MAX_VERTEX_ID_LENGTH = 1_000
MAX_HIERARCHY_DEPTH = 64
MAX_LINE_BYTES = 16 * 2**20
MAX_DECOMPRESSED_BYTES = 8 * 2**30
MAX_NOTE_LENGTH = 10_000
MAX_NOMINATIONS = 100_000
MAX_SCOPES = 1_000
MAX_EXAMPLE_BYTES = 4 * 2**20
MAX_CYPHER_SECONDS = 30
MAX_CYPHER_ROWS = 1_000_000
