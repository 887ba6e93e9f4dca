"""Seeded sampling against long plain runs: its accuracy, its stated error, and its cost.

Times are in thousands of steps. With --cost, it gives the error that each budget buys instead.
"""

import argparse
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from foldhop import Basis, FoldhopWarning, KoopmanModel, build_basis, fit_koopman, sample_paths
from foldhop.dynamics import GoEngine, sample_adaptively
from foldhop.errors import DataError
from foldhop.mechanism import analyse_mechanism
from reference_runs import ReferenceRun, count_transitions, reference_run
from timing import print_table

QUANTITIES = "Koopman timescale", "MSM timescale", "folding", "unfolding", "folded population"
THINNING = 4
"""Of the reference runs, whose relaxation then still takes 15 to 45 frames."""


class Protein:
    def __init__(self, name: str) -> None:
        self.name = name
        self.reference: ReferenceRun = reference_run(name)
        self.counted = count_transitions(self.reference.q)
        self.engine = GoEngine.for_model(self.reference.model, self.reference.temperature)
        self.basis: Basis = build_basis(sample_paths(self.reference.structure))
        self.plain_nm = list(self.reference.ca_nm[:, ::THINNING])
        self.plain_features = [self.basis.transform(run) for run in self.plain_nm]
        self.plain_steps = THINNING * self.reference.steps_per_frame
        self.plain_lag = round(self.counted.relaxation_time / THINNING / 3)
        self.plain_model = fit_koopman(self.plain_features, self.plain_lag)

    def sample(self, seed: int, **options):
        basis = self.basis
        return sample_adaptively(
            self.engine, basis.intermediates_nm, basis.transform, seed=seed, **options
        )

    def printed(self, koopman: KoopmanModel, ca_nm: Sequence, steps_per_frame: int) -> list[float]:
        """The numbers that `foldhop run` prints, each followed by its error."""
        modes = [koopman.transform(self.basis.transform(run)) for run in ca_nm]
        mechanism = analyse_mechanism(koopman, modes, ca_nm, self.reference.structure)
        msm, folding = mechanism.msm, mechanism.folding
        times = [(model.timescales[0], model.timescale_errors[0]) for model in (koopman, msm)]
        passage = folding.between_states
        times += [(passage.fold, passage.fold_error), (passage.unfold, passage.unfold_error)]
        folded = [folding.folded_population, folding.folded_population_error]
        return [*np.ravel(times) * steps_per_frame / 1000, *folded]


def accuracy(protein: Protein, n_seeds: int, budget: int | None) -> Iterator[tuple]:
    plain = protein.printed(protein.plain_model, protein.plain_nm, protein.plain_steps)
    seeded, spent = [], []
    for seed in range(n_seeds):
        sampling, steps = protein.sample(seed, max_frames=budget), protein.engine.steps_per_frame
        seeded.append(protein.printed(sampling.koopman, sampling.ca_nm, sampling.stride * steps))
        spent.append(sampling.n_frames_simulated * steps / 1e6)
    label = (
        f"{protein.name} ({protein.counted.n_transitions:,} plain transitions; "
        f"{np.mean(spent):.0f} million seeded steps)"
    )
    for index, quantity in enumerate(QUANTITIES):
        values, errors = np.transpose(seeded)[2 * index : 2 * index + 2]
        yield (
            "" if index else label,
            quantity,
            f"{plain[2 * index]:.3g} ± {plain[2 * index + 1]:.2g}",
            f"{values.mean():.3g} ({values.min():.3g} to {values.max():.3g})",
            f"{errors.mean():.2g}",
            f"{values.std(ddof=1):.2g}" if n_seeds > 1 else "",
        )


def cost(protein: Protein, n_seeds: int, relaxations: Sequence[int]) -> Iterator[tuple]:
    """The Koopman timescale's departure from that of the whole plain run, at equal budgets."""
    truth = protein.plain_model.timescales[0] * protein.plain_steps
    for steps in truth * np.array(relaxations):
        frames = round(steps / protein.engine.steps_per_frame)
        seeded = []
        for seed in range(n_seeds):
            sampling = protein.sample(seed, max_frames=frames, target_error=0.001)
            unit = sampling.stride * protein.engine.steps_per_frame
            seeded.append(sampling.koopman.timescales[0] * unit)
        plain = list(_plain_timescales(protein, round(steps / protein.plain_steps)))
        yield protein.name, steps / 1e6, _departure(seeded, truth), _departure(plain, truth)


def _departure(timescales: Sequence[float], truth: float) -> str:
    misses = np.array(timescales) / truth - 1
    return f"{np.sqrt(np.mean(misses**2)):.0%} (mean {misses.mean():+.0%}, n = {len(misses)})"


def _plain_timescales(protein: Protein, n_frames: int) -> Iterator[float]:
    """From up to 16 separate stretches of the plain runs."""
    run_frames = len(protein.plain_features[0])
    joined = np.concatenate(protein.plain_features)
    for first in range(0, len(joined) - n_frames + 1, max(n_frames, run_frames)):
        ends = np.arange(-first % run_frames, n_frames, run_frames)
        pieces = np.split(joined[first : first + n_frames], ends)
        try:
            model = fit_koopman(pieces, protein.plain_lag, scan=False)
        except DataError:
            continue
        yield model.timescales[0] * protein.plain_steps


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proteins", nargs="*", default=["ww", "2HBA", "1PGB"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--budget", type=int, metavar="FRAMES", help="in place of the default")
    parser.add_argument("--cost", type=int, nargs="+", metavar="RELAXATIONS", help="the budgets")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", FoldhopWarning)
    proteins = map(Protein, arguments.proteins)
    if arguments.cost:
        header = "protein", "million steps", "RMS error, seeded", "RMS error, plain"
        rows = (row for each in proteins for row in cost(each, arguments.seeds, arguments.cost))
    else:
        header = "protein", "quantity", "plain", "seeded (range)", "stated error", "spread"
        rows = (
            row for each in proteins for row in accuracy(each, arguments.seeds, arguments.budget)
        )
    print_table(header, rows)
