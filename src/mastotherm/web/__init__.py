"""The marking app: a small server, and a page of plain ES modules."""
