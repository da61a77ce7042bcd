"""From evidence to the chance of a true match."""
