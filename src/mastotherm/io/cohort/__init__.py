"""Reading patients from a folder of images and a table of diagnoses."""
