import numpy as np

from foldhop.network import cluster_by_sch
from systems import TRAPPED, shake


def test_frames_past_the_sample_join_the_cluster_of_their_shape():
    """Up to 30,000 frames keep their places from the sample, and more are read again."""
    for n_frames in 1000, 16_000:
        visited = TRAPPED.visit("TUAF", n_frames // 2)
        runs = list(shake(np.array(TRAPPED.names)[visited], noise_nm=0))
        labels = np.array(cluster_by_sch(runs, 4))
        assert len(np.unique(labels)) == 4
        assert len(set(zip(visited.flat, labels.flat, strict=True))) == 4
