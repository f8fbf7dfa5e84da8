"""One module for each library. Each runs in its own environment, so none imports another."""
