"""The kinds of evidence that the default Δ weighs. Each is one small class that says when it applies."""
