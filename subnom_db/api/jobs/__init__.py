"""Cleaning runs, and work on a schedule."""
