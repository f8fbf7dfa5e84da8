"""The page on which a person corrects the circles of a study."""
