"""Checks of a basis against the trajectories that it is used on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop.basis.functions import Basis, inverse_distances
from foldhop.frames import Frames, Transformed


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """How well the centres cover the frames."""

    far_fraction: float
    """The share of frames that are too far from every centre for the Gaussians to tell apart."""
    warnings: tuple[str, ...]


def check_coverage(basis: Basis, ca_nm: Sequence[Frames]) -> Coverage:
    """Measure, on an even sample of the frames, how many are far from every centre."""
    step = max(1, sum(map(len, ca_nm)) // 200)
    sample = np.concatenate(
        [t[s : s + min(step, 25)] for t in ca_nm for s in range(0, len(t), step)]
    )
    far = float(np.mean(basis.distances(sample).min(axis=1) > 2 * max(basis.widths)))
    warning = f"{far:.0%} of the frames are far from every centre of the basis"
    return Coverage(far_fraction=far, warnings=(warning,) if far > 0.05 else ())


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A basis against inverse Cα distances, on held-out blocks of the same frames.

    Times are in frames and errors are one standard error.
    """

    lagtime: int
    n_frames: int
    n_functions: tuple[int, int]
    """This and the following pairs are for the basis, then for the distances."""
    scores: tuple[float, float]
    score_errors: tuple[float, float]
    timescales: tuple[float, float]
    timescale_errors: tuple[float, float]
    verdict: str


def compare_with_distances(basis: Basis, ca_nm: Sequence[Frames], lagtime: int) -> Comparison:
    """Score ``basis`` and inverse distances by their held-out slowest timescale."""
    from foldhop.koopman import cross_validate

    ours, theirs = (
        cross_validate([Transformed(frames, function) for frames in ca_nm], lagtime)
        for function in (basis.transform, inverse_distances)
    )
    return Comparison(
        lagtime=lagtime,
        n_frames=sum(map(len, ca_nm)),
        n_functions=(basis.n_functions, inverse_distances(basis.centres_nm[0]).shape[1]),
        scores=(ours.score, theirs.score),
        score_errors=(ours.score_error, theirs.score_error),
        timescales=(ours.timescale, theirs.timescale),
        timescale_errors=(ours.timescale_error, theirs.timescale_error),
        verdict=f"The basis's held-out slowest timescale is {ours.timescale / theirs.timescale:.2f} times that of inverse distances.",
    )
