from .conditions import Conditions as Conditions
from .engine import OpenMMEngine as OpenMMEngine
from .protocol import backmap as backmap
from .results import Backmapped as Backmapped
from .results import Relaxation as Relaxation
from .selection import choose_intermediates as choose_intermediates
