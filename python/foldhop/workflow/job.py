"""The stages of ``foldhop run``, and what each of them depends on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from foldhop.basis import Basis
from foldhop.findings import caveats
from foldhop.frames import Frames
from foldhop.io import TrajectorySet, read_ca
from foldhop.koopman import KoopmanModel, fit_koopman
from foldhop.mechanism import Mechanism, analyse_mechanism
from foldhop.store import RunDirectory, fingerprint
from foldhop.structure import Structure
from foldhop.workflow import intermediates, modes, seeded
from foldhop.workflow.results import Baseline, Coordinates, FittedBasis, Provenance
from foldhop.workflow.settings import BasisSettings, ModelSettings, SimulationSettings


@dataclass(frozen=True, kw_only=True, eq=False)
class _Data:
    """The frames to model."""

    ca_nm: Sequence[Frames]
    digest: str
    lagtime: int | None
    fitted: KoopmanModel | None = None
    """The model that seeded sampling ended with."""


@dataclass(frozen=True, eq=False)
class Job:
    """The stages of one run, in a locked directory."""

    directory: RunDirectory
    structure: Structure
    settings: BasisSettings
    model: ModelSettings
    relaxed: bool

    def on_trajectories(self, opened: TrajectorySet) -> None:
        # Reading comes first, so that a bad file or lag costs no earlier result.
        frames = read_ca(opened, self.directory.cache("frames"))
        self.model.check_units(frames.time_unit)
        lagtime = frames.lag_frames(self.model.lag) if self.model.lag else None
        basis, drift_sch = self._basis()
        provenance = Provenance(
            settings=self.settings,
            frame_time=frames.frame_time,
            time_unit=frames.time_unit,
            stride=frames.stride,
            origins=frames.origins,
            drift_sch=drift_sch,
        )
        data = _Data(ca_nm=frames.ca_nm, digest=frames.digest, lagtime=lagtime)
        used_lag = self._analyse(basis, data, provenance)
        warnings = caveats(frames.findings + frames.too_short(used_lag), frames.clock)
        self._finish(replace(provenance, warnings=warnings))

    def on_simulation(self, asked: SimulationSettings, dt: str | None) -> None:
        directory, seed = self.directory, self.settings.seed
        simulator = seeded.prepare_simulator(directory, self.structure, asked, dt, seed)
        unit, lag = simulator.engine.time_unit, self.model.lag
        self.model.check_units(unit)
        basis, drift_sch = self._basis()
        sampling = seeded.prepare_sampling(directory, simulator, basis, seed)
        lagtime = sampling.koopman.lagtime
        if lag:
            lagtime = lag.to_frames(sampling.frame_time, unit, sampling.stride)
        provenance = Provenance(
            settings=self.settings,
            frame_time=sampling.frame_time,
            stride=sampling.stride,
            time_unit=unit,
            simulation=simulator.settings,
            drift_sch=drift_sch,
            warnings=(*self.structure.warnings, *simulator.warnings),
        )
        data = _Data(
            ca_nm=sampling.ca_nm,
            digest=fingerprint(sampling.ca_nm),
            lagtime=lagtime,
            fitted=sampling.koopman,
        )
        self._analyse(basis, data, provenance)
        self._finish(provenance)

    def _basis(self) -> tuple[Basis, tuple[float, ...]]:
        """The basis, and the drift of each all-atom relaxed structure that it is made from."""
        directory, settings = self.directory, self.settings
        paths = intermediates.prepare_paths(directory, self.structure, settings)
        if not self.relaxed:
            return intermediates.prepare_basis(directory, paths, settings), ()
        from foldhop.workflow.backmap import load_relaxations

        done = load_relaxations(directory)
        relaxed_nm = np.array([one.ca_nm for one in done])
        basis = intermediates.prepare_basis(directory, paths, settings, relaxed_nm)
        return basis, tuple(one.drift_sch for one in done)

    def _analyse(self, basis: Basis, data: _Data, provenance: Provenance) -> int:
        """Fit both models and compare the basis with the distances. Returns the lag."""
        cached, threshold = self.directory.cached, self.model.threshold
        cover = partial(modes.fit_basis, basis, data.ca_nm)
        used = cached("fitted-basis", FittedBasis, cover, data.digest, after=["basis"])
        koopman, coordinates = self._slow_modes(used, data)
        timing = provenance.frame_time, provenance.time_unit, provenance.stride
        analyse = partial(
            analyse_mechanism,
            koopman,
            coordinates.by_trajectory(),
            data.ca_nm,
            self.structure,
            n_states=self.model.n_states,
            threshold=threshold.in_frames(*timing) if threshold else None,
            seed=self.settings.seed,
        )
        cached("mechanism", Mechanism, analyse, analyse.keywords, after=["coordinates"])
        compare = partial(modes.compare, used.basis, data.ca_nm, koopman.lagtime)
        cached("baseline", Baseline, compare, after=["koopman"])
        return koopman.lagtime

    def _slow_modes(self, used: FittedBasis, data: _Data) -> tuple[KoopmanModel, Coordinates]:
        cached, features = self.directory.cached, modes.Features(used.basis, data.ca_nm)

        def fit() -> KoopmanModel:
            if data.fitted is None:
                return fit_koopman(features.trajectories, data.lagtime)
            if data.lagtime == data.fitted.lagtime and not used.distances_added:
                return data.fitted
            return fit_koopman(features.trajectories, data.lagtime, reweight=True)

        koopman = cached("koopman", KoopmanModel, fit, data.lagtime, after=["fitted-basis"])
        project = partial(features.project, koopman)
        return koopman, cached("coordinates", Coordinates, project, after=["koopman"])

    def _finish(self, provenance: Provenance) -> None:
        """The stage ``run``, which is there only while all that it rests on is."""
        upstream = ["mechanism", "baseline", *(["sampling"] if provenance.simulation else [])]
        self.directory.cached("run", Provenance, lambda: provenance, provenance, after=upstream)
