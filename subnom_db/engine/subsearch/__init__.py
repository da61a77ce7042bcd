"""SubSearch (Bianco, 2024): a block model of a graph without its outliers."""
