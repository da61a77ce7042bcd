"""Bring graphs and hierarchies into the database."""
