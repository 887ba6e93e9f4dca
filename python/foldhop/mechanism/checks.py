"""Whether the data supports the model, in sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.mechanism.folding import Folding
from foldhop.mechanism.metastable import MIN_GAP, MIN_VISITS
from foldhop.mechanism.msm import MarkovStateModel
from foldhop.mechanism.states import MAX_CORE_SPEED_UP, Decomposition, State, core_speed_up
from foldhop.mechanism.validation import ChapmanKolmogorov, ImpliedTimescales
from foldhop.numbers import rounded

MIN_CONNECTED = 0.95
MAX_RELATIVE_ERROR = 0.3
MAX_DRIFT = 0.1
TESTED_TIMESCALES = 2
MIN_PASSAGE_FRAMES = 15
MAX_MIRRORED = 0.05
MAX_CK_DEVIATION = 0.05
MAX_DISAGREEMENT = 0.25
SIGMAS = 2
DEFINITIONS = "Definitions"
HANDEDNESS = "Handedness"


@dataclass(frozen=True, kw_only=True)
class Check:
    """One test of a model. A failed one is also among the warnings."""

    topic: str
    passed: bool
    finding: str


def check_connectivity(microstates: Integers, q: Floats) -> Check:
    """From the microstate and the Q of every frame."""
    dropped = microstates < 0
    finding = f"{1 - dropped.mean():.1%} of the frames are in the Markov model"
    if not (passed := bool(1 - dropped.mean() >= MIN_CONNECTED)):
        finding = (
            f"only {finding}: the runs never go both to and from the rest, which has a mean Q of "
            f"{q[dropped].mean():.2f}, so populations and times leave it out; sample longer"
        )
    return Check(topic="Connectivity", passed=passed, finding=finding)


def check_lag(msm: MarkovStateModel, scan: ImpliedTimescales) -> Check:
    # Past a few timescales the eigenvalue is noise, whose implied timescale grows with the lag.
    longer = scan.lagtimes > msm.lagtime
    longer &= scan.lagtimes <= TESTED_TIMESCALES * msm.timescales[0]
    if not longer.any():
        finding = "the model cannot be tested at a longer lag; use a shorter lag or longer runs"
        return Check(topic="Lag", passed=False, finding=finding)
    changes = scan.timescales[longer, 0] / msm.timescales[0] - 1
    excess = np.abs(changes) - SIGMAS * scan.errors[longer, 0] / msm.timescales[0]
    worst = excess.argmax()
    finding = (
        f"the Markov model's slowest timescale changes by {changes[worst]:+.0%} at "
        f"{scan.lagtimes[longer][worst] // msm.lagtime} times the lag"
    )
    passed = bool(excess[worst] <= MAX_DRIFT)
    finding += (
        f", which is within {MAX_DRIFT:.0%} plus two errors"
        if passed
        else ", so it has not converged; try a longer lag"
    )
    return Check(topic="Lag", passed=passed, finding=finding)


def check_prediction(test: ChapmanKolmogorov) -> Check:
    deviations = np.nan_to_num(np.abs(test.predicted - test.observed))
    passed = not (deviations - SIGMAS * test.errors > MAX_CK_DEVIATION).any()
    finding = (
        "in the Chapman-Kolmogorov test, predicted and observed probabilities differ by up to "
        f"{deviations.max():.3f}"
    )
    finding += (
        f", which is within {MAX_CK_DEVIATION} plus two errors"
        if passed
        else ", more than their errors allow; try a longer lag"
    )
    return Check(topic="Prediction", passed=passed, finding=finding)


def check_states(msm: MarkovStateModel, decomposition: Decomposition, n_asked: int | None) -> Check:
    n_states, gap = len(decomposition.states), decomposition.spectral_gap
    rare = [state.name for state in decomposition.states if state.n_visits < MIN_VISITS]
    problems = []
    if n_asked is not None and n_states < n_asked:
        problems.append(
            f"{n_asked} states were asked for, but only {n_states} can be told apart at this lag"
        )
    if gap is None:
        problems.append(
            "no slow process divides the model into states; a shorter lag might show one"
        )
    elif gap < MIN_GAP:
        problems.append(
            f"the {n_states} states are not sharply defined: the spectral gap is {gap:.1f}, "
            f"and a clear one is {MIN_GAP:.0f} or more"
        )
    if gap is not None and rare:
        problems.append(
            f"the runs hold fewer than {MIN_VISITS} passages to or from {' or '.join(rare)}, "
            "too few to be sure of a label, population or lifetime"
        )
    speed_up = 0 if gap is None else core_speed_up(msm, decomposition.transition_probabilities)
    if speed_up > MAX_CORE_SPEED_UP:
        problems.append(
            f"brief visits between the states make them relax {speed_up:.1f} times faster than the "
            "Markov model does, so their lifetimes may be too short"
        )
    finding = "; ".join(problems) or f"a spectral gap of {gap:.1f} sets {n_states} states apart"
    return Check(topic="States", passed=not problems, finding=finding)


def check_sampling(folding: Folding) -> Check:
    times = folding.between_states
    error = times.relative_error
    finding = (
        f"the passage times rest on {times.n_foldings:,} folding and {times.n_unfoldings:,} "
        f"unfolding events, and have errors of up to {error:.0%}"
    )
    if not (passed := error <= MAX_RELATIVE_ERROR):
        finding += f", so they are rough; sample longer to come under {MAX_RELATIVE_ERROR:.0%}"
    return Check(topic="Sampling", passed=passed, finding=finding)


def check_resolution(folding: Folding) -> Check:
    """A visit that ends before the next frame is missed, which adds about two frames to a wait."""
    shortest = min(folding.mfpt_fold, folding.mfpt_unfold)
    finding = f"the shorter passage time is {rounded(shortest)} times the spacing of the frames"
    if not (passed := shortest >= MIN_PASSAGE_FRAMES):
        finding += (
            ", so brief visits are missed and both passage times are too long; use frames saved "
            "more often, or a smaller stride"
        )
    return Check(topic="Resolution", passed=passed, finding=finding)


def check_handedness(folded: Sequence[State]) -> Check:
    """A mirror image has the contacts and the distances of the native structure."""
    shares = [state.ensemble.mirrored for state in folded]
    share = float(np.average(shares, weights=[state.population for state in folded]))
    finding = f"{share:.0%} of the folded frames are mirror images of the native structure"
    if not (passed := share <= MAX_MIRRORED):
        finding += (
            ", which contacts cannot tell from it, so the populations and times count them as "
            "folded; check the chirality of the model and of the native file"
        )
    return Check(topic=HANDEDNESS, passed=passed, finding=finding)


def check_definitions(folding: Folding) -> Check:
    states, cores = folding.between_states, folding.between_q_cores
    if cores is None:
        finding = "Q does not tell the folded from the unfolded state, and gives no passage times"
        return Check(topic=DEFINITIONS, passed=False, finding=finding)
    changes = np.array([cores.fold / states.fold, cores.unfold / states.unfold]) - 1
    errors = np.array([cores.fold_error / states.fold, cores.unfold_error / states.unfold])
    passed = bool((np.abs(changes) <= MAX_DISAGREEMENT + errors).all())
    finding = (
        f"with cores of Q in place of the states, the folding time changes by {changes[0]:+.0%} "
        f"and the unfolding time by {changes[1]:+.0%}"
    )
    if not passed:
        finding += ", so say which definition you quote"
    return Check(topic=DEFINITIONS, passed=passed, finding=finding)
