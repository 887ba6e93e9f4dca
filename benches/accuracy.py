"""How slow a mode each basis finds in held-out frames. Name proteins to run only those.

With --quick, the default basis meets only the inverse distances and the paper's basis.
"""

import sys
import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import sem

import foldhop
from foldhop.basis import inverse_distances
from foldhop.basis.distances import free_pairs, pair_distances
from foldhop.dynamics import GoModel
from foldhop.errors import DataError
from foldhop.koopman import cross_validate
from reference_runs import count_transitions, reference_run
from timing import DATA, print_table

PROTEINS = "2HBA", "ww", "1PGB", "2F4K", "ci2", "glu7"
FILES = {"ci2": ("native.gro", "run.dcd"), "glu7": ("helix.pdb", "run.xtc")}
PAIRS_PER_LAG = 4
# At shorter lags, inertia makes any smooth function look slower than the true process.
SHORTEST_LAG_STEPS = 500


@dataclass(frozen=True, eq=False)
class Case:
    structure: foldhop.Structure
    ca_nm: np.ndarray
    """(runs, frames, N, 3), thinned to every ``stride``-th frame."""
    stride: int
    lag: int
    """In thinned frames: about a tenth of the counted relaxation time."""
    counted: float

    @property
    def frames(self):
        return self.ca_nm.reshape(-1, *self.ca_nm.shape[2:])


def load_case(name):
    if name in FILES:
        native, trajectory = (DATA / "trajectories" / name / file for file in FILES[name])
        structure = foldhop.load_structure(native)
        opened = foldhop.io.open_trajectories([trajectory], native=structure, top=native)
        ca_nm = np.array(foldhop.io.read_ca(opened).ca_nm)
        q = GoModel.from_structure(structure).native_fraction(ca_nm)
        shortest = 1
    else:
        run = reference_run(name)
        structure, ca_nm, q = run.structure, run.ca_nm, run.q
        shortest = SHORTEST_LAG_STEPS / run.steps_per_frame
    counted = count_transitions(q).relaxation_time
    wanted = max(counted / 10, shortest)
    stride = max(1, round(wanted / PAIRS_PER_LAG))
    lag = max(1, round(wanted / stride))
    return Case(structure, np.ascontiguousarray(ca_nm[:, ::stride]), stride, lag, counted)


def bases(case):
    """Each basis by name, as a function of (F, N, 3) positions."""
    n, paths = len(case.structure), foldhop.sample_paths(case.structure)
    default = foldhop.build_basis(paths)
    native = foldhop.contact_maps(case.structure.ca_nm)
    drawn = np.random.default_rng(0).permutation(case.frames)[: 4 * default.n_functions]

    def from_trajectory(metric):
        return foldhop.build_basis(
            paths, metric=metric, intermediates=drawn, n_functions=default.n_functions
        )

    def contacts(frames):
        return foldhop.contact_maps(frames).nonlocal_only().to_pairs().astype(np.float32)

    def on_q(frames):
        q = foldhop.contact_maps(frames).native_fraction(native)
        return np.exp(-0.5 * ((q[:, None] - np.linspace(0, 1, 12)) / 0.1) ** 2)

    yield "default", default
    if "--quick" in sys.argv:
        yield "inverse distances", inverse_distances
        yield "metric sch", foldhop.build_basis(paths, metric="sch")
        return
    if default.n_functions > n * (n - 1) // 2:
        yield "default, as many as pairs", foldhop.build_basis(paths, n_functions=n * (n - 1) // 2)
    yield (
        "default, a third as many as pairs",
        foldhop.build_basis(paths, n_functions=n * (n - 1) // 6),
    )
    yield "default with distances", replace(default, with_distances=True)
    for metric in "distance", "soft-hops", "sch":
        yield f"metric {metric}", foldhop.build_basis(paths, metric=metric)
    yield "Cα distances", lambda frames: pair_distances(frames, free_pairs(n))
    yield "inverse distances", inverse_distances
    yield "binary contacts", contacts
    yield "Gaussians on Q", on_q
    yield "GDS centres, Hamming", foldhop.build_basis(paths, metric="hamming")
    for metric in "sch", "distance", "kinetic":
        yield f"trajectory centres, {metric}", from_trajectory(metric)


def train_on_a_tenth(features, lag, tenth):
    """The slowest timescale and VAMP-2, on the other nine tenths, of a model fitted to one."""
    start, stop = (features.shape[1] * edge // 10 for edge in (tenth, tenth + 1))
    try:
        part = list(features[:, start:stop])
        model = foldhop.fit_koopman(part, lag, n_modes=3, reweight=False, scan=False)
    except DataError:
        return 0.0, 1.0
    modes = np.array([model.transform(run) for run in features])
    rest = [part for part in (modes[:, :start], modes[:, stop:]) if part.shape[1] > lag]
    x, y = (
        np.concatenate([np.concatenate(part[:, side]) for part in rest])
        for side in (slice(None, -lag), slice(lag, None))
    )
    variance = np.concatenate([x, y]).var(axis=0)
    correlations = np.clip(1 - np.mean((x - y) ** 2, axis=0) / (2 * variance), 1e-12, None)
    return -lag / np.log(correlations[0]), 1 + np.sum(correlations**2)


def long_lag_limit(features, case):
    """The held-out timescale at a lag of half the counted relaxation time."""
    scores = cross_validate(list(features), 5 * case.lag, reweight=False)
    return with_error(scores.timescale * case.stride, scores.timescale_error * case.stride)


def with_error(value, error, digits=1):
    return f"{value:.{digits}f} ± {error:.{digits}f}"


def rows(name, case):
    reference = None
    for label, transform in bases(case):
        features = transform(case.frames).reshape(*case.ca_nm.shape[:2], -1)
        if reference is None:
            limit = long_lag_limit(features, case)
        scores = cross_validate(list(features), case.lag, reweight=False)
        tenths = np.array([train_on_a_tenth(features, case.lag, k) for k in range(0, 10, 2)])
        times = tenths[:, 0] * case.stride
        reference = reference or (scores, times)
        # Folds are shared, so the error of a ratio comes from the paired differences.
        ratio = reference[0].timescale / max(scores.timescale, 1e-9)
        paired = sem(reference[0].fold_timescales - ratio * scores.fold_timescales)
        yield (
            label,
            features.shape[2],
            with_error(scores.timescale * case.stride, scores.timescale_error * case.stride),
            with_error(ratio, paired / max(scores.timescale, 1e-9), 3),
            with_error(scores.score, scores.score_error, 3),
            with_error(times.mean(), sem(times)),
            with_error(tenths[:, 1].mean(), sem(tenths[:, 1]), 3),
        )
    print(
        f"\n{name}: lag {case.lag * case.stride} frames; the slowest timescale is "
        f"{case.counted:.1f} by counting and {limit} at five times the lag"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", foldhop.FoldhopWarning)
    header = ["functions", "timescale", "default ÷ this", "VAMP-2"]
    header += ["timescale from a tenth", "VAMP-2 from a tenth"]
    for name in [word for word in sys.argv[1:] if word != "--quick"] or PROTEINS:
        print_table([name, *header], rows(name, load_case(name)))
