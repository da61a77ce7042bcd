"""Files in, graphs out. No database code; the package finds these through entry points."""
