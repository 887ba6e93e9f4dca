"""Whether committors come true in runs that they have not seen.

Half of the reference runs give the committor, whole or cut short. The other half shows which end
came first.
"""

import numpy as np

from foldhop.dataset import Dataset
from foldhop.markov import Visits
from foldhop.native import NEITHER, Ends, NativeFraction
from foldhop.transition import NativeDescriptors, estimate_committor
from reference_runs import N_RUNS, reference_run
from timing import print_table

PROTEINS = ("2F4K", "ww", "2HBA", "1PGB")
TRAINING = {
    "8 runs of 10,000": lambda runs: runs,
    "the same in pieces of 20": lambda runs: runs.reshape(-1, 20, *runs.shape[2:]),
    "one run of 10,000": lambda runs: runs[:1],
}


def rows():
    for name in PROTEINS:
        reference = reference_run(name)
        q = NativeFraction.of(reference.structure)
        seen, unseen = np.split(reference.ca_nm, [N_RUNS // 2])
        ends = Ends.fitted(q.measure(seen).q)
        describe, unseen = NativeDescriptors.of(reference.structure, ends), Dataset.of(unseen)
        sides = q.measure(unseen).sides(ends)
        outcomes = Visits(core=sides, lengths=unseen.lengths).next_core
        tested = (sides == NEITHER) & (outcomes != NEITHER)
        for data, choose in TRAINING.items():
            frames = Dataset.of(choose(seen))
            committor = estimate_committor(frames, q.measure(frames).sides(ends), describe)
            predicted = committor.of_frames(unseen, sides)[tested]
            bands = np.digitize(predicted, (0.2, 0.4, 0.6, 0.8))
            means = [
                np.bincount(bands, x) / np.bincount(bands) for x in (predicted, outcomes[tested])
            ]
            cells = (f"{guess:.2f} / {truth:.2f}" for guess, truth in zip(*means, strict=True))
            yield (
                name,
                data,
                committor.crossings,
                *cells,
                f"{np.abs(np.subtract(*means)).max():.2f}",
            )


if __name__ == "__main__":
    print("Predicted / observed, by the predicted committor")
    fifths = "0–0.2", "0.2–0.4", "0.4–0.6", "0.6–0.8", "0.8–1"
    print_table(("protein", "fitted to", "crossings", *fifths, "largest miss"), rows())
