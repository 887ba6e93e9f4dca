from .intermediates import explore_paths as explore_paths
from .kinetics import run as run
from .network import load_network as load_network
from .network import run_network as run_network
from .reports import rebuild_reports as rebuild_reports
from .results import Run as Run
from .results import load as load
from .settings import SimulationSettings as SimulationSettings
