"""HTML reports, and the sentences that they share with the terminal."""
