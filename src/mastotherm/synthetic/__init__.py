"""Seeded cohorts of invented patients, for the demo and the tests.

They look like thermograms, but no heat equation is solved: a score on them says that the software
works, and nothing about thermography.
"""

from mastotherm.synthetic.cohort import SyntheticCohort, SyntheticImage, SyntheticPatient

__all__ = ["SyntheticCohort", "SyntheticImage", "SyntheticPatient"]
