"""Graph matching: which vertex of one graph stands for which of another."""
