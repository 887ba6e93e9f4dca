"""The whole chain, from frames and their slow modes to a mechanism."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from foldhop import _core, progress
from foldhop._base import parallel
from foldhop._base.arrays import Booleans, Floats, Integers, Singles
from foldhop._base.checks import real_array
from foldhop._base.frames import Frames, joined
from foldhop._base.structure import Structure
from foldhop.dataset import Dataset
from foldhop.errors import DataError, InputError, check_seed, warn_all
from foldhop.estimates import Resampling
from foldhop.findings import Wording, methods_among
from foldhop.koopman import KoopmanModel
from foldhop.markov import Visits
from foldhop.mechanism.contacts import NativeContacts, measure_contacts
from foldhop.mechanism.equilibrium import equilibrium_of
from foldhop.mechanism.folding import Folding
from foldhop.mechanism.kinetics import KineticModel, fit_kinetics
from foldhop.mechanism.landscape import survey_landscape
from foldhop.mechanism.markov import checks
from foldhop.mechanism.markov.clustering import cluster, commute_map
from foldhop.mechanism.markov.model import estimate_msm
from foldhop.mechanism.markov.validation import chapman_kolmogorov, implied_timescales
from foldhop.mechanism.order import contact_order, path_time
from foldhop.mechanism.rates.exchange import MIN_CONNECTED, MIN_EVENTS
from foldhop.mechanism.results import FrameTable, Mechanism
from foldhop.mechanism.states.decomposition import Decomposition, State, decompose
from foldhop.mechanism.states.identity import check_native, check_references
from foldhop.mechanism.states.search import find_cores
from foldhop.native import FOLDED, NEITHER, UNFOLDED, Ends
from foldhop.native.basins import q_bins
from foldhop.observables import StationaryProcess, chain_sizes

MAX_MODES = 5
_NO_MODEL = Wording("no-markov-model", "{reason}")
_FEWER = Wording("states", "{asked} states were asked for, but only {count} can be told apart")
_RARE = Wording(
    "states",
    f"the runs hold fewer than {MIN_EVENTS} passages to or from {{names}}, too few for a lifetime "
    "or to be sure of a label or population",
)
_NO_FOLD = Wording(
    "no-fold",
    "no state orders half of the chain, so there is no fold, and no folding time or folded "
    "population; give a native structure if the chain has one that these frames do not show",
    "note",
)


def analyse_mechanism(
    koopman: KoopmanModel | None,
    coordinates: Sequence[Frames] | None,
    ca_nm: Sequence[Frames],
    structure: Structure,
    *,
    ends: Ends | None = None,
    folding: Folding | None = None,
    references: Mapping[str, Singles] | None = None,
    has_fold: bool = True,
    n_states: int | None = None,
    threshold: float | None = None,
    resampling: Resampling | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Mechanism:
    """Find the states, fit the kinetic model between them, and test a Markov state model.

    Parameters
    ----------
    koopman, coordinates
        The model, and ``koopman.transform`` of the features, for each trajectory or end to end.
        They give the landscape and the Markov model, at ``koopman``'s lag.
    ca_nm
        The (T, N, 3) positions of each trajectory. A `Dataset` with weights, or one that is
        ``untimed``, gives populations, landscapes and states, and no times.
    ends
        By default `Ends.fitted`.
    folding
        Numbers from more than the frames, such as transition paths: see `time_folding`.
    references
        (N, 3) structures by name. Each gives its name to the state that holds it.
    has_fold
        ``False`` for a disordered chain, whose ``structure`` is just one of its frames.
    n_states
        By default, as many as lie behind a barrier.
    threshold
        That of `cluster`, in frames. It moves only the Markov model.
    resampling
        That of frames whose weights have errors of their own: `Weighted.resampling`.
    """
    data = Dataset.of(ca_nm, 2)
    modes = None if coordinates is None else _joined_modes(coordinates, data)
    check_seed(seed)
    with parallel.using(threads), progress.task("States and routes", 3) as advance:
        contacts = measure_contacts(data, structure, folding.ends if folding else ends)
        contacts = contacts if has_fold else contacts.without_fold()
        cores = find_cores(data, contacts, n_states, seed, references)
        advance(1)
        points = None
        if koopman and modes is not None:
            points = commute_map(modes, _slow_timescales(koopman, modes, cores.n_states))
        model = fit_kinetics(
            cores,
            contacts.nativeness,
            data,
            modes=points,
            measured=folding,
            resampling=resampling,
            seed=seed,
        )
        del points
        result = _describe(model, data, contacts, folding, n_states, seed)
        advance(1)
        microstates: Integers = np.broadcast_to(np.int32(-1), data.n_frames)
        if koopman and modes is not None and (data.why_untimed or not koopman.untimed):
            timescales = _slow_timescales(koopman, modes, cores.n_states)
            given = None if data.why_untimed else threshold
            clustering = cluster([modes], timescales, given, seed=seed)
            # The modes come from distances, which cannot tell a mirror image from the fold.
            own = len(clustering.centres)
            dtrajs = data.split(np.where(cores.false_fold, own, *clustering.assign([modes])))
            del model, cores
            _core.release_memory()  # The peak of a long run follows.
            result = replace(result, clustering=clustering)
            result = _with_msm(result, data.with_rows(dtrajs), koopman.lagtime, seed)
            microstates = result.msm.microstates(dtrajs) if result.msm else microstates
        if modes is not None:
            table = result.frames
            landscape = survey_landscape(
                modes, table.q, microstates, table.states, table.weights, seed
            )
            result = replace(result, landscape=landscape)
        advance(1)
    result = replace(result, findings=tuple(dict.fromkeys(result.findings + result.checks)))
    warn_all(result.warnings)
    return result


def find_states(
    ca_nm: Sequence[Frames], contacts: NativeContacts, n_states: int | None = None, *, seed: int = 0
) -> Decomposition:
    """The states of `analyse_mechanism` alone, with the kinetics between them."""
    data = Dataset.of(ca_nm, 2)
    if len(contacts.q) != data.n_frames:
        raise InputError("the positions and the contacts must be those of the same frames")
    with parallel.using():
        cores = find_cores(data, contacts, n_states, seed)
        model = fit_kinetics(cores, contacts.nativeness, data, seed=seed)
        return decompose(model, data, contacts, seed)[0]


def _joined_modes(coordinates: Sequence[Frames], data: Dataset) -> Singles:
    modes = [real_array(run, "the coordinates") for run in Dataset.of(coordinates, 1)]
    if not modes or [len(run) for run in modes] not in (data.lengths.tolist(), [data.n_frames]):
        raise InputError(
            "coordinates and positions need the same frames, with one list item for each "
            f"trajectory, but have {sum(map(len, modes))} in {len(modes)} "
            f"and {data.n_frames} in {len(data)}"
        )
    if len({run.shape[1:] for run in modes}) > 1 or modes[0].ndim != 2 or not modes[0].shape[1]:
        raise InputError("the coordinates of each trajectory need the same shape, (T, modes)")
    whole = joined([run[:, :MAX_MODES].astype(np.float32, copy=False) for run in modes])
    if not np.isfinite(whole).all():
        raise InputError("the coordinates must be finite; take them from the model's transform")
    return whole


def _slow_timescales(koopman: KoopmanModel, modes: Floats, n_states: int) -> Floats:
    """Those of the modes that span the commute map. Modes without times count alike."""
    timescales = koopman.timescales[: modes.shape[1]]
    if koopman.untimed:
        return np.ones(len(timescales))
    # A mode that dies within a lag spends clusters on noise, unless it rivals the slowest.
    shortest = np.clip(timescales[0] / 5, koopman.lagtime / 2, koopman.lagtime)
    return timescales[: max(int(np.sum(timescales >= shortest)), n_states - 1)]


def _describe(
    model: KineticModel,
    data: Dataset,
    contacts: NativeContacts,
    measured: Folding | None,
    n_asked: int | None,
    seed: int,
) -> Mechanism:
    """All that needs no Markov model."""
    decomposition, places = decompose(model, data, contacts, seed)
    if equilibrium := equilibrium_of(model, places, data, measured):
        sized = _with_sizes(decomposition.states, equilibrium, data, contacts.structure)
        decomposition = replace(decomposition, states=sized)
    states, headline, weights = decomposition.states, model.folding, model.weights
    is_trap = np.array([state.label == "trap" for state in states])[places[:-1]]
    if not measured and (headline.fold or headline.unfold) and decomposition.committors is not None:
        committors = decomposition.committors[places[:-1]]
        headline = _with_paths(model, is_trap, committors, data, contacts, seed)
    headline = replace(headline, profile=model.profile_beside(is_trap, contacts.q))
    if not contacts.has_fold:
        findings = _NO_FOLD(), data.why_untimed, *methods_among(headline.findings)
        headline = Folding(ends=None, cause=_NO_FOLD(), findings=tuple(filter(None, findings)))
    checks = [_FEWER(asked=n_asked, count=len(states))] if len(states) < (n_asked or 0) else []
    further = [state for state in states if state.label in ("trap", "intermediate", "structured")]
    if rare := [one.name for one in further if one.n_visits in range(MIN_EVENTS)]:
        checks.append(_RARE(names=" or ".join(rare)))
    checks += check_references(model, states, places)
    return Mechanism(
        headline=headline,
        n_frames=data.n_frames,
        n_trajectories=len(data),
        frames=FrameTable(
            q=np.asarray(contacts.q, np.float32) + np.float32(0 if contacts.has_fold else np.nan),
            sides=model.cores.sides,
            cores=places[model.cores.visits.core],
            states=places[model.states],
            weights=None if weights is None else weights.astype(np.float32),
            lengths=data.lengths,
        ),
        decomposition=decomposition,
        equilibrium=equilibrium,
        untimed=data.why_untimed,
        checks=(*headline.checks, *checks),
        rival=(rival := check_native(model, states, places)),
        findings=tuple(filter(None, (*headline.findings, rival))),
    )


def _with_sizes(
    states: Sequence[State], equilibrium: StationaryProcess, data: Dataset, structure: Structure
) -> tuple[State, ...]:
    sizes = data.evaluate(partial(chain_sizes, breaks=structure.breaks), "Sizes of the chain")
    means = (equilibrium.average(sizes, index) for index in range(len(states)))
    return tuple(
        replace(state, radius_of_gyration_nm=mean[0], end_to_end_nm=mean[1]) if mean else state
        for state, mean in zip(states, means, strict=True)
    )


def _with_paths(
    model: KineticModel,
    is_trap: Booleans,
    committors: Floats,
    data: Dataset,
    contacts: NativeContacts,
    seed: int,
) -> Folding:
    """With the order of events and the duration of the paths, given (K,) values for the cores.

    A path runs through an intermediate. It begins anew after a trap, on that trap's side.
    """
    assert model.exchange
    sides = np.where(is_trap, committors.round(), [UNFOLDED, FOLDED] + [NEITHER] * len(is_trap[2:]))
    core = np.append(sides, NEITHER).astype(np.int8)[model.cores.visits.core]
    steps = model.exchange.on_paths(Visits(core, data.lengths), committors)
    resampling = model.exchange.resampling
    duration = path_time(steps, core, resampling)
    core[(core >= 0) & (model.cores.sides < 0)] = FOLDED + 1  # No end to compare the paths with.
    order = contact_order(steps, core, model.weights, resampling, data, contacts, seed)
    return replace(model.folding, order=order, path_time=duration)


def _with_msm(result: Mechanism, dtrajs: Dataset, lagtime: int, seed: int) -> Mechanism:
    """With the Markov model, if there is one, and with its tests, if it has timescales."""
    try:
        msm = estimate_msm(dtrajs, lagtime, seed=seed)
    except DataError as error:
        return replace(result, findings=(*result.findings, _NO_MODEL(reason=str(error))))
    table, microstates = result.frames, msm.microstates(dtrajs)
    result = replace(
        result,
        msm=msm,
        headline=_with_committor(result.headline, table, microstates, bool(msm.untimed)),
        decomposition=result.decomposition.with_microstates(microstates, table.states),
    )
    if msm.untimed:
        return result
    # Runs that reach both ends but give no population cannot give the model one either.
    if table.weights is None and np.isin((UNFOLDED, FOLDED), table.sides).all():
        return replace(result, msm=replace(msm, n_resolved=0))
    found = [checks.check_connectivity(microstates, table.q)]
    if msm.connected_fraction < MIN_CONNECTED:
        return replace(result, msm=replace(msm, n_resolved=0), checks=(*result.checks, *found))
    scan, test = implied_timescales(msm, dtrajs), None
    sets = [state.microstates for state in result.states if len(state.microstates)]
    if len(sets) == len(result.states) > 1 and (msm.timescales >= lagtime / 2).any():
        found.append(checks.check_lag(msm, scan))
        test = chapman_kolmogorov(msm, dtrajs, sets)
        test = test if len(test.lagtimes) > 1 else None
    found += [checks.check_prediction(test)] if test else []
    return replace(
        result, implied_timescales=scan, chapman_kolmogorov=test, checks=(*result.checks, *found)
    )


def _with_committor(
    folding: Folding, table: FrameTable, microstates: Integers, is_untimed: bool
) -> Folding:
    """With what becomes of each microstate. Past a run's last touch of an end, Q stands in."""
    if folding.profile is None:
        return folding
    outcomes = folding.profile.committor.value[q_bins(table.q)]
    ahead = table.sides if is_untimed else Visits(table.sides, table.lengths).next_core
    outcomes = np.where(ahead >= 0, ahead, outcomes)
    sums, sizes = (np.bincount(microstates + 1, one)[1:] for one in (outcomes, None))
    return replace(folding, committor=sums / sizes)
