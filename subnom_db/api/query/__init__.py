"""Ask by example: the one pipeline from examples to a stored result."""
