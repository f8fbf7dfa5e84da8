"""From breast thermograms and diagnoses to a classifier that is validated by patient."""

import lazy_loader

# Names load on first use, so that `mastotherm --help` need not wait for the numeric stack.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
