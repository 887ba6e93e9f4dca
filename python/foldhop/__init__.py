"""Protein-folding mechanism and kinetics from contact maps."""

import lazy_loader

from foldhop._core import VERSION

__version__ = VERSION
# The names are listed in __init__.pyi and imported on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
