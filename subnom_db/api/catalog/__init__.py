"""List, find, export and drop what is stored."""
