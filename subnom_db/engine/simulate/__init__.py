"""Random graphs with known blocks."""
