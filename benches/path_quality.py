"""The soundness, spacing and diversity of default folding paths, and how firm their ranking is.

python benches/path_quality.py [N_PATHS [FILE ...]]
"""

import sys
from unittest import mock

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

import foldhop
from foldhop.paths import ranking
from timing import DATA, print_table

FILES = [
    *(f"structures/{name}.pdb" for name in ("1UAO", "1L2Y", "ww", "2HBA", "1PGB", "1UBQ")),
    *(f"structures/{name}.pdb" for name in ("2F4K", "1LMB", "1O1Z")),
    *(f"awkward/{name}" for name in ("1EJG.pdb", "1A8O.pdb", "1osm.pdb.gz")),
    "trajectories/ci2/native.gro",
]
CHAINS = {"2HBA": "A", "1LMB": "3"}
HEADER = [
    *("protein", "residues", "maps a path", "longest hop", "bond error (nm)", "closest pair (nm)"),
    *("mirrored", "thinnest tenth of Q", "SCH between paths at Q = 0.5"),
]


def is_mirrored(chain, native):
    return np.linalg.det((chain - chain.mean(0)).T @ (native - native.mean(0))) < 0


def row(file, n_paths):
    name = file.split("/")[-1].split(".")[0]
    structure = foldhop.load_structure(DATA / file, chain=CHAINS.get(name), reduce=True)
    paths = foldhop.sample_paths(structure, n_paths)
    chains = np.concatenate([path.ca_nm[1:-1] for path in paths])
    q = np.concatenate([path.q[1:-1] for path in paths])
    bonds = np.linalg.norm(np.diff([structure.ca_nm, *chains], axis=1), axis=2)
    i, j = np.triu_indices(len(structure), 1)
    halfway = foldhop.ContactMaps.concatenate([p.maps[abs(p.q - 0.5).argmin()] for p in paths])
    return [
        name,
        len(structure),
        len(chains) / n_paths + 2,
        paths.longest_hop,
        float(abs(bonds - bonds[0]).max()),
        min(pdist(chain)[j - i >= 3].min() for chain in chains),
        sum(is_mirrored(chain, structure.ca_nm) for chain in chains[q > 0.5]),
        f"{np.histogram(q, np.arange(11) / 10)[0].min() / len(q):.1%}",
        float(foldhop.sch(halfway, halfway)[np.triu_indices(n_paths, 1)].mean()),
    ]


def ranking_row(name, n_paths):
    """The default bands against bands that descend four times as long."""
    paths = foldhop.sample_paths(foldhop.load_structure(DATA / f"structures/{name}.pdb"), n_paths)
    quick = ranking.rank_paths(paths)
    with mock.patch.object(ranking, "N_STEPS", 4 * ranking.N_STEPS):
        long = ranking.rank_paths(paths)
    best = [one.order[: n_paths // 2] for one in (quick, long)]
    return [
        name,
        *(float(np.median(one.barrier)) for one in (quick, long)),
        float(spearmanr(quick.barrier, long.barrier).statistic),
        f"{np.isin(*best).mean():.0%}",
    ]


if __name__ == "__main__":
    n_paths = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    print_table(HEADER, (row(file, n_paths) for file in sys.argv[2:] or FILES))
    print_table(
        ["protein", "median barrier (ε)", "after 4x the steps", "rank correlation", "same kept"],
        (ranking_row(name, n_paths) for name in ("2F4K", "ww")),
    )
