"""Whether the committors of clustered networks come true in trajectories that they have not seen.

Half of the reference runs give the committors. The other half shows which end came first.
"""

import warnings
from dataclasses import replace

import numpy as np

from foldhop import FoldhopWarning, contact_maps, network
from reference_runs import N_RUNS, reference_run
from timing import print_table

PROTEINS = ("2F4K", "ww", "2HBA", "1PGB")
BANDS = (0.2, 0.4, 0.6, 0.8)


def compare(fitted, unseen, nodes):
    frames = unseen.outcomes[nodes].sum(axis=1)
    if not frames.any():
        return "no node"
    return f"{np.average(fitted.values[nodes], weights=frames):.2f} / {unseen.observed(nodes):.2f}"


def held_out(name):
    reference = reference_run(name)
    runs = [contact_maps(run) for run in reference.ca_nm]
    net = network.merge_nodes(network.build_graph(runs), runs, network.cluster_by_sch(runs))
    native = contact_maps(reference.structure.ca_nm)
    ends = [end.nodes for end in network.cores(net, network.native_fractions(net, runs, native))]
    fitted, unseen = (
        network.committors(replace(net, labels=labels), *ends)
        for labels in (net.labels[: N_RUNS // 2], net.labels[N_RUNS // 2 :])
    )
    between = np.setdiff1d(np.flatnonzero(np.isfinite(fitted.values)), np.concatenate(ends))
    bands = np.digitize(fitted.values[between], BANDS)
    cells = [compare(fitted, unseen, between[bands == band]) for band in range(len(BANDS) + 1)]
    return name, unseen.crossings, *cells


if __name__ == "__main__":
    warnings.simplefilter("ignore", FoldhopWarning)
    print("Predicted / observed, by the predicted committor")
    header = "protein", "crossings", "0–0.2", "0.2–0.4", "0.4–0.6", "0.6–0.8", "0.8–1"
    print_table(header, map(held_out, PROTEINS))
