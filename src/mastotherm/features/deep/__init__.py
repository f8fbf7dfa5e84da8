"""Features from pretrained networks."""
