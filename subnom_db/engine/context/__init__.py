"""How the surroundings of an example correspond to those of its candidates."""
