"""``foldhop run``: from a native structure, with or without trajectories, to a mechanism."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from foldhop import parallel
from foldhop.arrays import Floats
from foldhop.basis import Basis
from foldhop.errors import InputError, warn_all
from foldhop.frames import Frames
from foldhop.io import TrajectorySet, open_trajectories, read_ca
from foldhop.io.systems import Source
from foldhop.koopman import KoopmanModel, fit_koopman
from foldhop.mechanism import Mechanism, analyse_mechanism
from foldhop.mechanism.metastable import check_n_states
from foldhop.paths import PathEnsemble
from foldhop.paths.ensemble import Preset
from foldhop.store import RunDirectory
from foldhop.structure import Structure
from foldhop.times import Duration
from foldhop.workflow import intermediates, modes, seeded
from foldhop.workflow.kinetics_outputs import republish
from foldhop.workflow.outputs import holding_warnings, open_output
from foldhop.workflow.results import Baseline, Coordinates, FittedBasis, Provenance, Run, read_run
from foldhop.workflow.settings import BasisSettings, SimulationSettings

if TYPE_CHECKING:
    from distributed import Client


def run(
    native: "Structure | Source",
    trajectories: "Source | Sequence[Source] | None" = None,
    *,
    output: str | PathLike[str],
    chain: str | None = None,
    residues: str | None = None,
    top: "Source | None" = None,
    dt: str | None = None,
    stride: int = 1,
    simulation: SimulationSettings | None = None,
    lag: str | None = None,
    n_states: int | None = None,
    n_paths: int | None = None,
    preset: Preset | None = None,
    max_hop: float | None = None,
    metric: str | None = None,
    with_distances: bool | None = None,
    relaxed: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
) -> Run:
    """The main job: fit the kinetics, write the report into ``output``, and return the results.

    Stages that ``output`` holds for the same inputs are not done again.

    Parameters
    ----------
    native, chain, residues
        A `Structure`, or the arguments of `load_structure`.
    trajectories, top, dt, stride
        As for `foldhop.io.open_trajectories`. With no trajectories, foldhop simulates its own.
    simulation
        How it does that. By default a Gō model at its folding temperature, in reduced units.
        With the engine ``"openmm"``, ``dt`` is the time between its frames.
    lag
        Such as ``"100ns"`` or ``"20frames"``. By default it comes from the implied timescales.
    n_states
        By default it comes from the spectral gap.
    n_paths, preset, max_hop, metric, with_distances, seed
        As for `sample_paths` and `build_basis`. Each defaults to what ``foldhop paths`` used in
        ``output``, if it was run there. ``preset="paper"`` implies ``metric="sch"``.
    relaxed
        Centre the basis on the structures that ``foldhop backmap`` made in ``output``.
    """
    _check_source(trajectories is not None, simulation, top, stride)
    duration = None if lag is None else Duration.parse(lag, "--lag")
    if n_states is not None:
        check_n_states(n_states)
    with holding_warnings(), parallel.using(threads, client):
        opened = None
        if trajectories is not None:
            opened = open_trajectories(
                trajectories, native, top=top, chain=chain, residues=residues, dt=dt, stride=stride
            )
        structure = (
            opened.structure if opened else intermediates.load_native(native, chain, residues)
        )
        with open_output(output) as directory:
            settings = intermediates.starting_settings(directory, structure).overridden(
                n_paths=n_paths,
                preset=preset,
                max_hop=max_hop,
                metric=metric,
                with_distances=with_distances,
                seed=seed,
            )
            job = _Job(directory, structure, settings, relaxed, duration, n_states)
            if opened:
                job.on_trajectories(opened)
            else:
                job.on_simulation(simulation or SimulationSettings(), dt)
            republish(directory)
            result = read_run(directory)
    warn_all(result.summary["warnings"])
    return result


def _check_source(has_trajectories: bool, simulation: object, top: object, stride: int) -> None:
    if has_trajectories and simulation is not None:
        raise InputError(
            "--temperature and the other settings of a simulation have no effect on given "
            "trajectories; leave out one or the other"
        )
    if not has_trajectories and (top is not None or stride != 1):
        raise InputError("--top and --stride describe trajectories, but none were given")


@dataclass(frozen=True, kw_only=True, eq=False)
class _Centres:
    """The paths, the basis, and any all-atom relaxed structures that it is centred on."""

    paths: PathEnsemble
    basis: Basis
    relaxed_nm: Floats | None
    drift_sch: tuple[float, ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class _Data:
    """The frames to model."""

    ca_nm: Sequence[Frames]
    digest: str
    lagtime: int | None
    provenance: Provenance
    fitted: KoopmanModel | None = None
    """The model that seeded sampling ended with."""


@dataclass(frozen=True, eq=False)
class _Job:
    """The stages of one run, in a locked directory."""

    directory: RunDirectory
    structure: Structure
    settings: BasisSettings
    relaxed: bool
    lag: Duration | None
    n_states: int | None

    def on_trajectories(self, opened: TrajectorySet) -> None:
        # Reading comes first, so that a bad file or lag costs no earlier result.
        frames = read_ca(opened, self.directory.begin("frames").folder)
        lagtime = None if self.lag is None else frames.lag_frames(self.lag)
        centres = self._centres()
        provenance = Provenance(
            settings=self.settings,
            frame_time=frames.frame_time,
            time_unit=frames.time_unit,
            stride=frames.stride,
            origins=frames.origins,
            drift_sch=centres.drift_sch,
            warnings=frames.warnings + frames.too_short(lagtime),
        )
        data = _Data(
            ca_nm=frames.ca_nm, digest=frames.digest, lagtime=lagtime, provenance=provenance
        )
        self._analyse(centres, data)

    def on_simulation(self, asked: SimulationSettings, dt: str | None) -> None:
        directory, seed = self.directory, self.settings.seed
        simulator = seeded.prepare_simulator(directory, self.structure, asked, dt, seed)
        if self.lag:
            simulator.frames(self.lag)  # A lag in the wrong unit is refused before the long work.
        centres = self._centres()
        sampling = seeded.prepare_sampling(directory, simulator, centres.basis, seed)
        lagtime = sampling.koopman.lagtime
        if self.lag:
            unit = simulator.engine.time_unit
            lagtime = self.lag.to_frames(sampling.frame_time, unit, sampling.stride)
        provenance = Provenance(
            settings=self.settings,
            frame_time=sampling.frame_time,
            stride=sampling.stride,
            time_unit=simulator.engine.time_unit,
            simulation=simulator.settings,
            drift_sch=centres.drift_sch,
            warnings=(*self.structure.warnings, *simulator.warnings),
        )
        data = _Data(
            ca_nm=sampling.ca_nm,
            digest=directory["sampling"].key,
            lagtime=lagtime,
            provenance=provenance,
            fitted=sampling.koopman,
        )
        self._analyse(centres, data)

    def _centres(self) -> _Centres:
        paths = intermediates.prepare_paths(self.directory, self.structure, self.settings)
        relaxations = ()
        if self.relaxed:
            from foldhop.workflow.backmap import load_relaxations

            relaxations = load_relaxations(self.directory)
        relaxed_nm = np.array([one.ca_nm for one in relaxations]) if relaxations else None
        drift_sch = tuple(one.drift_sch for one in relaxations)
        basis = intermediates.prepare_basis(self.directory, paths, self.settings, relaxed_nm)
        return _Centres(paths=paths, basis=basis, relaxed_nm=relaxed_nm, drift_sch=drift_sch)

    def _analyse(self, centres: _Centres, data: _Data) -> None:
        cached, seed = self.directory.cached, self.settings.seed
        basis, koopman, coordinates = self._slow_modes(centres, data)
        analyse = partial(
            analyse_mechanism,
            koopman,
            coordinates.by_trajectory(),
            data.ca_nm,
            self.structure,
            n_states=self.n_states,
            seed=seed,
        )
        cached("mechanism", Mechanism, analyse, analyse.keywords, after=["coordinates"])
        compare = partial(modes.compare, basis, data.ca_nm, koopman.lagtime)
        cached("baseline", Baseline, compare, after=["koopman"])
        upstream = ["mechanism", "baseline", *(["sampling"] if data.fitted else [])]
        cached("run", Provenance, lambda: data.provenance, data.provenance, after=upstream)

    def _slow_modes(
        self, centres: _Centres, data: _Data
    ) -> tuple[Basis, KoopmanModel, Coordinates]:
        cached = self.directory.cached
        build = intermediates.basis_builder(centres.paths, self.settings, centres.relaxed_nm)
        widen = None if self.settings.with_distances else partial(build, with_distances=True)
        cover = partial(modes.fit_basis, centres.basis, data.ca_nm, widen)
        used = cached("fitted-basis", FittedBasis, cover, data.digest, after=["basis"])
        features = modes.Features(used.basis, data.ca_nm)

        def fit() -> KoopmanModel:
            if data.fitted is None:
                return fit_koopman(features.trajectories, data.lagtime)
            if data.lagtime == data.fitted.lagtime and not used.distances_added:
                return data.fitted
            return fit_koopman(features.trajectories, data.lagtime, reweight=True)

        koopman = cached("koopman", KoopmanModel, fit, data.lagtime, after=["fitted-basis"])
        project = partial(features.project, koopman)
        return used.basis, koopman, cached("coordinates", Coordinates, project, after=["koopman"])
