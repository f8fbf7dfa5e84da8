"""The paper's eight feature families, a module each. `docs/features.md` defines them."""
