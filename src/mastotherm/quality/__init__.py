"""Checks on images and on a cohort."""
