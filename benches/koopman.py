"""The Koopman fit against deeptime, and at the size of an Anton data set.

``python benches/koopman.py [FRAMES]``: the streamed fit has 500,000 frames unless told otherwise.
"""

import resource
import sys
import time
import warnings

import numpy as np
from scipy.signal import lfilter

import foldhop
from foldhop import parallel
from foldhop.frames import Transformed
from timing import best_time, print_table

N_FUNCTIONS = 1216
TIMESCALES = np.array([200.0, 50, 20, 5, 2, 1, 1, 1])
LAG = 10
EPSILON = 1e-6
CENTRES = np.random.default_rng(0).normal(size=(len(TIMESCALES), N_FUNCTIONS)).astype(np.float32)


def latent_run(n_frames, seed):
    """Independent Ornstein-Uhlenbeck coordinates of unit variance with the known timescales."""
    noise = np.random.default_rng(seed).normal(size=(len(TIMESCALES), n_frames))
    columns = [
        lfilter([np.sqrt(1 - decay**2)], [1, -decay], row[1:], zi=row[:1] * decay)[0]
        for decay, row in zip(np.exp(-1 / TIMESCALES), noise, strict=True)
    ]
    return np.stack(columns, axis=1).astype(np.float32)


def gaussians(latent):
    exponent = latent @ (CENTRES / 4)
    exponent -= (latent**2).sum(axis=1, keepdims=True) / 8
    exponent -= (CENTRES**2).sum(axis=0) / 8
    return np.exp(exponent, out=exponent)


def deeptime_eigenvalues(features):
    from deeptime.covariance import KoopmanWeightingEstimator
    from deeptime.decomposition import TICA

    weights = KoopmanWeightingEstimator(LAG, epsilon=EPSILON).fit(features).fetch_model()
    tica = TICA(LAG, epsilon=EPSILON, scaling=None).fit(features, weights=weights)
    return tica.fetch_model().singular_values[:3]


def streamed(n_frames):
    features = [Transformed(latent_run(n_frames // 2, seed), gaussians) for seed in range(2)]
    start = time.perf_counter()
    model = foldhop.fit_koopman(features)
    seconds = time.perf_counter() - start
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    slowest = f"{model.timescales[0]:.1f} ± {model.timescale_errors[0]:.1f}"
    yield f"{n_frames:,}", seconds, peak_mb, model.lagtime, model.rank, slowest


def against_deeptime():
    features = [gaussians(latent_run(10_001, seed)) for seed in range(4)]
    expected = deeptime_eigenvalues(features)
    baseline = best_time(lambda: deeptime_eigenvalues(features), 1)
    yield "deeptime", baseline, 1.0, 0.0
    for name, options in ("same cut-off", {"epsilon": EPSILON}), ("cross-validated rank", {}):

        def fit(options=options):
            return foldhop.fit_koopman(features, LAG, **options).eigenvalues[:3]

        seconds = best_time(fit, 1)
        yield f"foldhop, {name}", seconds, baseline / seconds, np.abs(fit() - expected).max()


if __name__ == "__main__":
    warnings.simplefilter("ignore", foldhop.FoldhopWarning)
    print(f"{N_FUNCTIONS} functions on {parallel.thread_count()} threads")
    print_table(
        ["frames", "seconds", "peak MB", "lag chosen", "rank chosen", "timescale (true: 200)"],
        streamed(int(sys.argv[1]) if len(sys.argv) > 1 else 500_000),
    )
    print_table(["40,000 frames", "seconds", "ratio", "eigenvalue difference"], against_deeptime())
