"""A folder and a table → patients."""
