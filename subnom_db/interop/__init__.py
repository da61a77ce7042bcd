"""Graphs of other Python libraries, in and out."""
