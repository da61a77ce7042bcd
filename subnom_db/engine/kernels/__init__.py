"""Small numerical routines that several methods share. Each exists once."""
