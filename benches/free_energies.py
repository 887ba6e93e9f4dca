"""Free energies of 32 umbrella windows, against pymbar as its users call it.

python benches/free_energies.py [FRAMES]
"""

import sys
import time

import numpy as np
from pymbar import MBAR

from foldhop.thermodynamics import combine

n_frames = int(float(sys.argv[1])) if len(sys.argv) > 1 else 1_000_000
random = np.random.default_rng(0)
grid, centres = np.linspace(-0.2, 1.2, 20_000), np.linspace(0, 1, 32)
profile = 8 * (((grid - 0.5) / 0.35) ** 2 - 1) ** 2
densities = np.exp(-profile - 750 * (grid - centres[:, None]) ** 2)
q = np.concatenate([random.choice(grid, n_frames // 32, p=p / p.sum()) for p in densities])
potentials = 750 * (q - centres[:, None]) ** 2
sampled = np.repeat(np.arange(32), n_frames // 32)

start = time.process_time()
ours = combine(potentials, sampled, np.arange(len(q)) % 32).free_energies.value
middle = time.process_time()
theirs = MBAR(potentials, np.bincount(sampled)).f_k
end = time.process_time()
print(
    f"{len(q):,} frames: foldhop {middle - start:.2f} s of CPU with errors, pymbar "
    f"{end - middle:.1f} s without, {(end - middle) / (middle - start):.1f} times; "
    f"largest difference {np.abs(ours - theirs).max():.1e} kT"
)
