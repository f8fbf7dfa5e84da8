"""Where the breasts are: skin, circles, the locator, and the patches that features see."""
