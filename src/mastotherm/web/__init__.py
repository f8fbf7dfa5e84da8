"""The marking and the scoring page: a small server, and plain ES modules."""
