"""The paper's experiment: do centres from paths give the modes that a full grid of them gives?"""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from foldhop import parallel
from foldhop.arrays import Floats
from foldhop.errors import DataError, FoldhopWarning, InputError, warn_all
from foldhop.frames import Transformed
from foldhop.funnel.landscape import FRAME_TIME, Landscape, simulate
from foldhop.funnel.paths import BOUNDS, N_CELLS, GridPaths, Preset, sample_grid_paths, square_mesh
from foldhop.koopman import KoopmanModel, fit_koopman

LAG = 1.5
N_MODES = 3
SPACING = 0.8
"""Of the grid's centres, and the least of the pruned ones."""
WIDTH = 0.8
_KEPT_SHARE = 0.2
_RUNS_SHOWN = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class BasisFit:
    """A Koopman model in Gaussians at (n, 2) ``centres``."""

    centres: Floats
    model: KoopmanModel
    correlations: Floats
    """Of each mode with the grid's at equilibrium. The sign of a mode is arbitrary."""

    def modes(self, points: Floats) -> Floats:
        """The three slowest modes at (n, 2) points, with the signs of the grid's."""
        return self.model.transform(_gaussians(self.centres, points)) * np.sign(self.correlations)


@dataclass(frozen=True, kw_only=True, eq=False)
class FunnelStudy:
    """Three bases fitted to the same runs. Times in the models are in frames of 0.25."""

    seed: int
    preset: Preset
    landscape: Landscape
    n_paths: int
    connected_fraction: float
    paths: GridPaths
    """The fifth of the paths that climb least."""
    n_runs: int
    runs: Floats
    """The first hundred, as (runs, frames, 2)."""
    grid: BasisFit
    gds: BasisFit
    random: BasisFit
    """The control: as many centres as ``gds`` has, drawn uniformly over the grid."""
    warnings: tuple[str, ...]

    @property
    def fits(self) -> dict[str, BasisFit]:
        """The three fits by name."""
        return {"grid": self.grid, "gds": self.gds, "random": self.random}

    def eigenvalue_gap(self, fit: BasisFit) -> float:
        """The largest difference between the eigenvalues of ``fit`` and the grid's."""
        return float(np.abs(fit.model.eigenvalues - self.grid.model.eigenvalues).max())


def study_funnel(
    seed: int = 0,
    *,
    n_paths: int = 1000,
    n_runs: int = 1000,
    preset: Preset = "default",
    threads: int | None = None,
) -> FunnelStudy:
    """Sample paths and runs on the landscape of ``seed``, and fit the three bases at lag 1.5."""
    if n_runs < 1:
        raise InputError(f"the number of runs must be at least 1, not {n_runs}")
    landscape = Landscape.random(seed)
    rng = np.random.default_rng([seed, 1])
    with parallel.using(threads), warnings.catch_warnings(action="ignore", category=FoldhopWarning):
        sampled = sample_grid_paths(landscape, n_paths, seed, preset=preset)
        paths = sampled.best(max(1, round(_KEPT_SHARE * n_paths)))
        starts = rng.uniform(*BOUNDS, (n_runs, 2))
        runs = simulate(landscape, starts, seed=int(rng.integers(2**63)))
        centres = paths.centres(SPACING)
        grid = _fit(square_mesh(np.linspace(*BOUNDS, N_CELLS)), runs, None)
        gds = _fit(centres, runs, grid)
        random = _fit(rng.uniform(*BOUNDS, centres.shape), runs, grid)
    study = FunnelStudy(
        seed=seed,
        preset=preset,
        landscape=landscape,
        n_paths=n_paths,
        connected_fraction=float(sampled.connected.mean()),
        paths=paths,
        n_runs=n_runs,
        runs=runs[:_RUNS_SHOWN].copy(),
        grid=grid,
        gds=gds,
        random=random,
        warnings=(
            *sampled.warnings,
            *(f"GDS basis: {warning}" for warning in gds.model.warnings),
            *(f"grid basis: {warning}" for warning in grid.model.warnings),
        ),
    )
    warn_all(study.warnings)
    return study


def _gaussians(centres: Floats, points: Floats) -> Floats:
    return np.exp(cdist(points, centres, "sqeuclidean") / (-2 * WIDTH**2))


def _fit(centres: Floats, runs: Floats, grid: BasisFit | None) -> BasisFit:
    features = [Transformed(run, partial(_gaussians, centres)) for run in runs]
    model = fit_koopman(
        features, round(LAG / FRAME_TIME), n_modes=N_MODES, reweight=True, scan=False
    )
    if len(model.eigenvalues) < N_MODES:
        raise DataError(f"{len(runs)} runs resolve fewer than {N_MODES} modes; use more runs")
    if grid is None:
        return BasisFit(centres=centres, model=model, correlations=np.ones(N_MODES))
    points = runs.reshape(-1, 2)
    on_grid = Transformed(points, partial(_gaussians, grid.centres))
    modes = model.transform(Transformed(points, partial(_gaussians, centres)))
    covariance = np.cov(
        modes, grid.model.transform(on_grid), rowvar=False, aweights=grid.model.weights(on_grid)
    )
    deviation = np.sqrt(np.diag(covariance))
    correlations = np.diag(covariance / np.outer(deviation, deviation), N_MODES)
    return BasisFit(centres=centres, model=model, correlations=correlations)
