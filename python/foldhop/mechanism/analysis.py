"""The whole chain, from slow modes to a mechanism."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldhop import parallel, progress
from foldhop.arrays import Integers
from foldhop.errors import DataError, InputError, warn_all
from foldhop.frames import Frames
from foldhop.koopman import KoopmanModel
from foldhop.mechanism import checks
from foldhop.mechanism.checks import Check
from foldhop.mechanism.clustering import Clustering, cluster
from foldhop.mechanism.contacts import NativeContacts, measure_contacts
from foldhop.mechanism.folding import Folding, analyse_folding
from foldhop.mechanism.landscape import Landscape, survey_landscape
from foldhop.mechanism.metastable import check_n_states
from foldhop.mechanism.msm import MarkovStateModel, estimate_msm
from foldhop.mechanism.states import Decomposition, State, find_states
from foldhop.mechanism.validation import (
    ChapmanKolmogorov,
    ImpliedTimescales,
    chapman_kolmogorov,
    implied_timescales,
)
from foldhop.structure import Structure

MAX_MODES = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class Mechanism:
    """All that follows the Koopman fit. Times are in frames.

    A part that the data cannot support is ``None``, and `limitation` says why.
    """

    landscape: Landscape
    clustering: Clustering
    msm: MarkovStateModel | None = None
    implied_timescales: ImpliedTimescales | None = None
    decomposition: Decomposition | None = None
    chapman_kolmogorov: ChapmanKolmogorov | None = None
    folding: Folding | None = None
    limitation: str | None = None
    checks: tuple[Check, ...] = ()
    warnings: tuple[str, ...] = ()
    """The limitation and the findings of the failed checks."""

    @property
    def states(self) -> tuple[State, ...]:
        """The metastable states, from low Q to high."""
        return self.decomposition.states if self.decomposition else ()


def analyse_mechanism(
    koopman: KoopmanModel,
    coordinates: Sequence[Frames],
    ca_nm: Sequence[Frames],
    structure: Structure,
    *,
    n_states: int | None = None,
    threshold: float | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Mechanism:
    """Cluster the slow modes, fit a Markov model at ``koopman``'s lag, and interpret it.

    For each trajectory, ``coordinates`` holds ``koopman.transform`` of its features and ``ca_nm``
    its (T, N, 3) positions. ``threshold`` is that of `cluster`, in frames. ``n_states`` comes from
    the spectral gap unless it is given.
    """
    modes = [np.asarray(run)[:, :MAX_MODES].astype(np.float32, copy=False) for run in coordinates]
    if not modes or [len(run) for run in modes] != [len(run) for run in ca_nm]:
        raise InputError(
            "coordinates and positions need the same frames, with one list item for each "
            f"trajectory, but have {sum(map(len, modes))} in {len(modes)} "
            f"and {sum(map(len, ca_nm))} in {len(ca_nm)}"
        )
    if n_states is not None:
        check_n_states(n_states)
    with parallel.using(threads):
        contacts = measure_contacts(ca_nm, structure)
        timescales = koopman.timescales[: modes[0].shape[1]]
        # A mode that dies within a lag spends clusters on noise, unless it rivals the slowest.
        shortest = np.clip(timescales[0] / 5, koopman.lagtime / 2, koopman.lagtime)
        n_slow = max(int(np.sum(timescales >= shortest)), (n_states or 0) - 1, 1)
        clustering = cluster(modes, timescales[:n_slow], threshold, seed=seed)
        dtrajs = clustering.assign(modes)
        try:
            msm = estimate_msm(dtrajs, koopman.lagtime, seed=seed)
        except DataError as error:
            landscape = survey_landscape(modes, contacts, np.full(len(contacts.q), -1), None, seed)
            result = Mechanism(landscape=landscape, clustering=clustering, limitation=str(error))
        else:
            microstates = msm.microstates(dtrajs)
            connectivity = checks.check_connectivity(microstates, contacts.q)
            # Weights would hide the frames that the model leaves out.
            weights = msm.weights(dtrajs) if connectivity.passed else None
            landscape = survey_landscape(modes, contacts, microstates, weights, seed)
            del microstates, weights
            result = Mechanism(
                landscape=landscape, clustering=clustering, msm=msm, checks=(connectivity,)
            )
            result = _interpret(result, msm, dtrajs, ca_nm, contacts, n_states, seed)
    failed = (check.finding for check in result.checks if not check.passed)
    result = replace(result, warnings=tuple(filter(None, (result.limitation, *failed))))
    warn_all(result.warnings)
    return result


def _interpret(
    result: Mechanism,
    msm: MarkovStateModel,
    dtrajs: Sequence[Integers],
    ca_nm: Sequence[Frames],
    contacts: NativeContacts,
    n_states: int | None,
    seed: int,
) -> Mechanism:
    with progress.task("States and routes", 3) as advance:
        decomposition = find_states(msm, dtrajs, ca_nm, contacts, n_states, seed=seed)
        states = decomposition.states
        advance(1)
        scan = implied_timescales(msm, dtrajs)
        test = chapman_kolmogorov(msm, dtrajs, [state.microstates for state in states])
        testable = len(states) > 1 and len(test.lagtimes) > 1
        advance(1)
        try:
            folding = analyse_folding(msm, dtrajs, ca_nm, contacts, states, seed=seed)
            limitation = None
        except DataError as error:
            folding, limitation = None, str(error)
        advance(1)
    found = [*result.checks, checks.check_states(msm, decomposition, n_states)]
    if len(states) > 1:
        found.append(checks.check_lag(msm, scan))
    if testable:
        found.append(checks.check_prediction(test))
    if folding:
        found += [
            checks.check_sampling(folding),
            checks.check_resolution(folding),
            checks.check_definitions(folding),
        ]
    if folded := [state for state in states if state.label == "folded"]:
        found.append(checks.check_handedness(folded))
    return replace(
        result,
        implied_timescales=scan,
        decomposition=decomposition,
        chapman_kolmogorov=test if testable else None,
        folding=folding,
        limitation=limitation,
        checks=tuple(found),
    )
