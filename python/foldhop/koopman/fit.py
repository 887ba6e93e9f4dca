"""Fitting a reversible Koopman model in a few passes over the features."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from foldhop import parallel
from foldhop.arrays import Floats
from foldhop.errors import DataError, InputError, warn_all
from foldhop.koopman import reweighting, spectrum
from foldhop.koopman.diagnostics import caveats
from foldhop.koopman.features import Features, Trajectories, as_trajectories
from foldhop.koopman.model import KoopmanModel
from foldhop.koopman.moments import (
    Affine,
    Covariances,
    ForwardCovariances,
    block_moments,
    forward_moments,
    symmetric_moments,
)
from foldhop.koopman.scan import choose_lag, scan, scan_lags
from foldhop.koopman.validation import N_FOLDS, CrossValidation, choose_rank

if TYPE_CHECKING:
    from distributed import Client

_PILOT_FRAMES = 50_000
_PILOT_PIECE = 250


def fit_koopman(
    features: Features,
    lagtime: int | None = None,
    *,
    n_modes: int = 10,
    rank: int | None = None,
    epsilon: float | None = None,
    reweight: bool | None = None,
    scan: bool = True,
    threads: int | None = None,
    client: "Client | None" = None,
) -> KoopmanModel:
    """Fit the slow modes: C(τ) v = λ C(0) v, with symmetrised, equilibrium-weighted covariances.

    Parameters
    ----------
    features
        One (T, K) array, or a list or other re-iterable of arrays or `Frames`, one to a trajectory.
        No time-lagged pair joins two trajectories.
    lagtime
        In frames. By default, the shortest at which the slowest timescale has levelled off.
    n_modes
        The most modes to keep.
    rank
        How many principal components of the standardised features to use. By default it is chosen
        by cross-validation on blocks of time.
    epsilon
        In place of ``rank``, deeptime's absolute cut-off on the eigenvalues of the covariance.
    reweight
        Whether to apply Koopman reweighting. By default it is applied where the data drifts by more
        than its noise, and always with ``epsilon``.
    scan
        Whether to find the implied timescales at other lags too, and check that they level off.

    Raises
    ------
    DataError
        If there are too few pairs, nothing varies, or the trajectories are disconnected.
    """
    settings = _Settings(n_modes, rank, epsilon, reweight)
    with parallel.using(threads, client):
        data = as_trajectories(features)
        data.require_pairs(1 if lagtime is None else lagtime)
        lagtime = _automatic_lag(data, settings) if lagtime is None else int(lagtime)
        lags = sorted({lagtime, *(scan_lags(data) if scan else ())})
        model = _finish(data, _estimate(data, lagtime, settings), lagtime, lags)
    warn_all(model.warnings)
    return model


def cross_validate(
    features: Features,
    lagtime: int,
    *,
    reweight: bool | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
) -> CrossValidation:
    """Score a basis on held-out blocks of time, at the rank that `fit_koopman` would choose."""
    with parallel.using(threads, client):
        data = as_trajectories(features)
        data.require_pairs(lagtime)
        validation = _estimate(data, int(lagtime), _Settings(reweight=reweight)).validation
    assert validation is not None
    return validation


@dataclass(frozen=True)
class _Settings:
    n_modes: int = 10
    rank: int | None = None
    epsilon: float | None = None
    reweight: bool | None = None

    def __post_init__(self) -> None:
        for name, count in ("n_modes", self.n_modes), ("rank", self.rank):
            if count is not None and (not isinstance(count, int | np.integer) or count < 1):
                raise InputError(f"{name} must be a whole number from 1 up, not {count}")
        if self.epsilon is not None and not self.epsilon > 0:
            raise InputError(f"epsilon must be above 0, not {self.epsilon}")
        if self.epsilon is not None and self.rank is not None:
            raise InputError("rank and epsilon both set the rank; give only one of them")


@dataclass(frozen=True, eq=False)
class _Estimate:
    covariances: Covariances
    axes: Floats
    modes: spectrum.Modes
    weights: Affine | None
    validation: CrossValidation | None
    stationary: bool
    """Whether the data can be taken for a sample of equilibrium as it is."""

    def eigenfunctions(self, origin: Floats, count: int | None = None) -> Affine:
        vectors = self.modes.vectors[:, :count]
        return Affine(origin=origin, matrix=vectors, offset=-self.covariances.mean @ vectors)


def _automatic_lag(data: Trajectories, settings: _Settings) -> int:
    """Scan all the data along the modes of a pilot fit to a sample of it."""
    sample = data.sample(_PILOT_FRAMES, _PILOT_PIECE)
    pilot = _estimate(sample, 1, replace(settings, n_modes=_Settings.n_modes, reweight=False))
    functions = pilot.eigenfunctions(data.origin)
    scanned = scan(data, functions, scan_lags(data), None, stationary=pilot.stationary)
    return choose_lag(scanned.implied)


def _estimate(data: Trajectories, lagtime: int, settings: _Settings) -> _Estimate:
    if settings.epsilon is not None and settings.reweight is not False:
        return _estimate_at_cutoff(data, lagtime, settings, settings.epsilon)
    plain = _solve(data, lagtime, settings, None)
    if settings.reweight is False or (settings.reweight is None and plain.stationary):
        return plain
    forward = block_moments(*data.thinned(lagtime), forward_moments)[0]
    weights = reweighting.stationary_weights(forward, plain.axes, data.origin)
    weighted = _solve(data, lagtime, settings, weights)
    if reweighting.loses_slowest(forward, plain.modes, weighted.modes, lagtime):
        return replace(plain, stationary=False)
    return weighted


def _estimate_at_cutoff(
    data: Trajectories, lagtime: int, settings: _Settings, epsilon: float
) -> _Estimate:
    """The published estimator, negative weights included unless they spoil the covariances."""
    forward = block_moments(data, lagtime, forward_moments)[0]
    axes = spectrum.axes_above(ForwardCovariances.of(forward).covariance, epsilon)
    weights = reweighting.stationary_weights(forward, axes, data.origin)
    with suppress(DataError, np.linalg.LinAlgError):
        signed = _solve(data, lagtime, settings, weights, signed=True)
        np.linalg.cholesky(signed.covariances.covariance + epsilon * np.eye(len(data.origin)))
        if signed.modes.eigenvalues[0] < 1:
            return signed
    return _solve(data, lagtime, settings, weights)


def _solve(
    data: Trajectories,
    lagtime: int,
    settings: _Settings,
    weights: Affine | None,
    *,
    signed: bool = False,
) -> _Estimate:
    """One pass for the covariances, then the rank and the modes."""
    n_folds = N_FOLDS if settings.rank is None and settings.epsilon is None else 1
    pairs = data.thinned(lagtime) if settings.epsilon is None else (data, lagtime)
    folds = block_moments(
        *pairs, symmetric_moments, weights=weights, signed=signed, n_folds=n_folds
    )
    covariances = Covariances.of(folds.sum(axis=0))
    if settings.epsilon is None:
        axes = spectrum.principal_axes(covariances)
    else:
        axes = spectrum.axes_above(covariances.covariance, settings.epsilon)
    validation = choose_rank(folds, axes, lagtime, data.n_pairs(lagtime)) if n_folds > 1 else None
    axes = axes[:, : validation.rank if validation else settings.rank]
    modes = spectrum.slow_modes(covariances, axes, settings.n_modes)
    n_steps = data.n_pairs(lagtime) / lagtime
    stationary = weights is None and not reweighting.is_drifting(covariances, modes, n_steps)
    return _Estimate(covariances, axes, modes, weights, validation, stationary)


def _finish(data: Trajectories, estimate: _Estimate, lagtime: int, lags: list[int]) -> KoopmanModel:
    """Add the implied timescales, the errors and the warnings."""
    eigenvalues = _relaxing(estimate.modes.eigenvalues, lagtime)
    eigenfunctions = estimate.eigenfunctions(data.origin, len(eigenvalues))
    scanned = scan(data, eigenfunctions, lags, estimate.weights, stationary=estimate.stationary)
    errors = scanned.implied.eigenvalue_errors[lags.index(lagtime)]
    model = KoopmanModel(
        lagtime=lagtime,
        eigenvalues=eigenvalues,
        timescale_errors=spectrum.timescale_errors(eigenvalues, errors, lagtime),
        rank=estimate.axes.shape[1],
        n_pairs=data.n_pairs(lagtime),
        eigenfunctions=eigenfunctions,
        reweighting=estimate.weights,
        cross_validation=estimate.validation,
        implied_timescales=scanned.implied,
        warnings=(),
    )
    return replace(model, warnings=caveats(model, scanned, sum(data.lengths(lagtime))))


def _relaxing(eigenvalues: Floats, lagtime: int) -> Floats:
    """The eigenvalues that have a timescale."""
    if eigenvalues[0] > 1 - spectrum.CONSERVED:
        raise DataError(
            f"an eigenvalue is {eigenvalues[0]:.10g} where all must be below 1: the trajectories "
            "are disconnected, or too short for this rank; add data that joins them, or fit each "
            "group alone"
        )
    if eigenvalues[0] <= 0:
        raise DataError(
            f"nothing is correlated over a lag of {lagtime} frames (the largest eigenvalue is "
            f"{eigenvalues[0]:.2g}); use a shorter lag or frames saved more often"
        )
    return eigenvalues[eigenvalues > 0]
