"""The steps from a file to its features: read, check, locate and extract."""
