"""From one case to a rule: what the case could be an instance of, and the other instances of that."""
