"""The page that scores one patient."""
