from .intermediates import explore_paths as explore_paths
from .kinetics import run as run
from .reports import rebuild_reports as rebuild_reports
from .results import Run as Run
from .results import load as load
from .settings import SimulationSettings as SimulationSettings
