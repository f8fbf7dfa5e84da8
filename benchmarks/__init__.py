"""Speed beside peers, and how far features depend on what they should not."""
