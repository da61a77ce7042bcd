"""The questions. Each is one object that ranks, takes verdicts and explains."""
