"""How near the Koopman model comes to known timescales, and how often its errors cover them.

``python benches/koopman_accuracy.py [SEEDS]``: each row is 40 data sets unless told otherwise.
"""

import sys
import warnings

import numpy as np
from scipy.linalg import expm

import foldhop
from foldhop.basis import inverse_distances
from foldhop.errors import DataError
from reference_runs import reference_run
from timing import print_table

LAG = 5
POSITIONS = np.linspace(-1.5, 1.5, 31)
ENERGIES = 4 * (POSITIONS**2 - 1) ** 2 + 0.5 * POSITIONS
EQUILIBRIUM = np.exp(-ENERGIES)
GAUSSIANS = np.exp(-((POSITIONS[:, None] - POSITIONS[::2]) ** 2) / 0.08)


def double_well():
    """The transition matrix of diffusion between two wells, and its slowest timescale."""
    rise = np.diff(ENERGIES)
    rates = 10 * (np.diag(np.exp(-rise / 2), 1) + np.diag(np.exp(rise / 2), -1))
    rates -= np.diag(rates.sum(axis=1))
    return expm(rates / 2), -2 / np.sort(np.linalg.eigvals(rates).real)[-2]


TRANSITIONS, TIMESCALE = double_well()
CASES = {
    "10 runs of 5,000 from equilibrium": (10, 5000, EQUILIBRIUM, 0),
    "one run of 5,000": (1, 5000, EQUILIBRIUM, 0),
    "the same, with 60 noise features": (1, 5000, EQUILIBRIUM, 60),
    "1,000 runs of 30 from anywhere": (1000, 30, np.ones(len(POSITIONS)), 0),
    "1,000 runs of 30 from the barrier": (1000, 30, np.abs(POSITIONS) < 0.05, 0),
    "1,000 runs of 30, 90% from the upper well": (
        1000,
        30,
        EQUILIBRIUM * np.where(POSITIONS > 0, 24, 1),
        0,
    ),
    "500 runs of 100, all from the upper well": (500, 100, EQUILIBRIUM * (POSITIONS > 0.5), 0),
    "150 runs of 30 from anywhere, with noise": (150, 30, np.ones(len(POSITIONS)), 60),
}


def sample(n_runs, n_frames, starts, n_noise, seed):
    rng = np.random.default_rng(seed)
    thresholds = TRANSITIONS.cumsum(axis=1)[:, :-1]
    states = [rng.choice(len(starts), n_runs, p=starts / starts.sum())]
    for draws in rng.random((n_frames - 1, n_runs, 1)):
        states.append((draws > thresholds[states[-1]]).sum(axis=1))
    noise = rng.normal(size=(n_runs, n_frames, n_noise))
    return np.concatenate([GAUSSIANS[np.transpose(states)], noise], axis=2)


def fits(case, n_seeds):
    for seed in range(n_seeds):
        features = sample(*case, seed)
        try:
            model = foldhop.fit_koopman(features, LAG)
        except DataError:
            continue
        plain = foldhop.fit_koopman(features, LAG, rank=model.rank, reweight=False, scan=False)
        times = model.timescales[0], model.cross_validation.timescale, plain.timescales[0]
        yield *times, model.timescale_errors[0], bool(model.warnings)


def row(name, n_seeds):
    fitted, heldout, plain, errors, warned = np.transpose(list(fits(CASES[name], n_seeds)))
    misses = np.abs(fitted - TIMESCALE) / errors
    ratios = (f"{np.median(times) / TIMESCALE:.2f}" for times in (fitted, heldout, plain))
    shares = (f"{share.mean():.0%}" for share in (misses < 1, misses < 2, warned))
    return name, *ratios, *shares, int(np.sum((misses > 3) & (warned == 0))), n_seeds - len(fitted)


def protein_rows():
    """Pieces of the long NTL9 runs, picked by the Q of their first frame, against the whole."""
    run = reference_run("2HBA")
    features = np.array([inverse_distances(ca_nm[:, ::2]) for ca_nm in run.ca_nm])
    pieces, q = features.reshape(-1, 100, features.shape[-1]), run.q.reshape(-1, 100)[:, 0]
    ranks = {"unfolded": q, "half-folded": np.abs(q - run.q.mean()), "folded": -q}
    sets = {"16 runs of 10,000": features} | {
        f"400 runs of 100 with the most {name} starts": pieces[np.sort(np.argsort(key)[:400])]
        for name, key in ranks.items()
    }
    for name, runs in sets.items():
        model, plain = (foldhop.fit_koopman(runs, 20, reweight=choice) for choice in (None, False))
        fitted = f"{model.timescales[0]:.0f} ± {model.timescale_errors[0]:.0f}"
        yield name, fitted, f"{plain.timescales[0]:.0f}", len(model.warnings)


if __name__ == "__main__":
    warnings.simplefilter("ignore", foldhop.FoldhopWarning)
    n_seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    print(f"True timescale {TIMESCALE:.1f} frames, lag {LAG}, {n_seeds} seeds, medians over truth")
    header = "fitted", "held out", "unweighted", "in 1 error", "in 2", "warned", "silent, past 3"
    print_table(["data (frames)", *header, "refused"], (row(name, n_seeds) for name in CASES))
    print_table(["NTL9, lag 20", "timescale", "unweighted", "warnings"], protein_rows())
