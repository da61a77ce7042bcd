"""Who else belongs with a few given vertices."""
