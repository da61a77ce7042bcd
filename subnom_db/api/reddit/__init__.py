"""Load Reddit data, and follow subreddits through it."""
