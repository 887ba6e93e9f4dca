import numpy as np
import pytest

from foldhop.mechanism.labels import label_states, spans_folding

U, F = (0.2, 0.05, 5), (0.9, 0.9, 60)  # Q, tertiary Q, lasting contacts


def label_of_third(third, edges, long_lived=True):
    """The label of state 2 beside an unfolded state 0 and a folded state 1."""
    states, fluxes = np.array([U, F, third]), np.zeros((3, 3))
    for (i, j), flux in edges.items():
        fluxes[i, j] = fluxes[j, i] = flux
    labels = label_states(
        states[:, :2], states[:, 2], np.full(3, 1 / 3), fluxes, np.full(3, long_lived), 70
    )
    assert labels[:2] == ["unfolded", "folded"]
    return labels[2]


@pytest.mark.parametrize("q", [0.0, 0.5, 0.85])
def test_a_state_that_must_unfold_first_is_a_trap_whatever_its_q(q):
    assert label_of_third((q, q, 40), {(0, 1): 1, (0, 2): 1}) == "trap"


def test_a_fleeting_excursion_is_no_trap():
    assert label_of_third((0.3, 0.2, 40), {(0, 1): 1, (0, 2): 1}, long_lived=False) == "unfolded"


@pytest.mark.parametrize("direct", [0, 1, 30])
def test_a_state_on_any_route_is_an_intermediate(direct):
    assert label_of_third((0.5, 0.4, 30), {(0, 1): direct, (0, 2): 1, (1, 2): 1}) == "intermediate"


def test_a_substate_of_the_fold_is_folded():
    assert label_of_third((0.85, 0.8, 55), {(0, 1): 1, (1, 2): 1}) == "folded"


def test_a_dead_end_behind_an_intermediate_is_a_trap():
    states = np.array([U, (0.5, 0.4, 30), (0.55, 0.4, 45), F])
    fluxes = np.array([[0, 1, 0, 0], [1, 0, 1, 1], [0, 1, 0, 0], [0, 1, 0, 0.0]])
    labels = label_states(
        states[:, :2], states[:, 2], np.full(4, 0.25), fluxes, np.full(4, True), 70
    )
    assert labels == ["unfolded", "intermediate", "trap", "folded"]


@pytest.mark.parametrize(
    ("tertiary_q", "expected"), [(0.7, ["unfolded", "folded"]), (0.15, ["unfolded", "unfolded"])]
)
def test_helices_alone_are_not_the_fold(tertiary_q, expected):
    states = np.array([(0.62, 0.1), (0.75, tertiary_q)])
    labels = label_states(
        states, np.array([30, 45]), np.full(2, 0.5), 1 - np.eye(2), np.full(2, True), 70
    )
    assert labels == expected


@pytest.mark.parametrize(
    ("nativeness", "expected"),
    [
        pytest.param([[0.50, 0.01], [0.71, 0.29]], True, id="Trp-cage at its midpoint"),
        pytest.param([[0.55, 0.12], [0.66, 0.29]], False, id="helices that never pack"),
        pytest.param([[0.20, 0.01], [0.55, 0.25]], False, id="half of a large fold"),
    ],
)
def test_a_loose_fold_must_stand_out(nativeness, expected):
    assert spans_folding(np.array(nativeness)) is expected
