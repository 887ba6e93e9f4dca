"""The force layout against NetworkX's ForceAtlas2 and against plain scaling, on one thread."""

import time
import warnings

import networkx
import numpy as np
from scipy.spatial.distance import pdist

from foldhop import FoldhopWarning, network
from foldhop.io import open_trajectories, read_ca
from foldhop.network.layouts import backbone
from timing import DATA, print_table

FOLDER = DATA / "trajectories"
FILES = {
    "glu7": ([FOLDER / "glu7/run.xtc"], FOLDER / "glu7/helix.pdb"),
    "chignolin": ([FOLDER / "chignolin/walker_0.xtc"], FOLDER / "chignolin/top.pdb"),
}


def by_networkx(net, edges):
    graph = networkx.empty_graph(len(net))
    graph.add_edges_from(edges.tolist())
    return np.array(list(networkx.forceatlas2_layout(graph, max_iter=300, seed=0).values()))


def rows():
    for name, (files, top) in FILES.items():
        net = network.build_network(read_ca(open_trajectories(files, top=top)))
        edges = backbone(net, np.arange(len(net)))
        for method in "force", "mds", "networkx":
            start = time.process_time()
            if method == "networkx":
                positions = by_networkx(net, edges)
            else:
                positions = network.layout(net, method, threads=1)
            seconds = time.process_time() - start
            lengths = np.linalg.norm(np.subtract(*positions[edges.T]), axis=1)
            yield name, len(net), method, seconds, float(lengths.mean() / pdist(positions).mean())


if __name__ == "__main__":
    warnings.simplefilter("ignore", FoldhopWarning)
    print_table(("data", "nodes", "layout", "CPU s", "mean edge over mean distance"), rows())
