"""What a run directory holds, read back into Python."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from numpy.typing import ArrayLike, NDArray

from foldhop._base import parallel
from foldhop._base.arrays import Floats
from foldhop._base.display import Shown
from foldhop._base.structure import Structure
from foldhop._base.times import FRAMES, Clock, TimeUnit
from foldhop.basis import Basis, Comparison
from foldhop.dataset import Dataset
from foldhop.dynamics import MutationScan, Sampling
from foldhop.errors import InputError, StoreError
from foldhop.estimates import Estimate
from foldhop.findings import Finding
from foldhop.io.systems import Source
from foldhop.io.trajectories.results import Trajectories
from foldhop.koopman import KoopmanModel
from foldhop.measured import Refinement
from foldhop.mechanism import Folding, MarkovStateModel, Mechanism, State
from foldhop.mechanism.states.extent import Extent
from foldhop.observables import Curve
from foldhop.paths import PathEnsemble, Routes
from foldhop.prediction import Prediction
from foldhop.report.outputs import Outputs
from foldhop.store import RunDirectory
from foldhop.transition import Transition
from foldhop.workflow.assignment import assign_frames, read_frames
from foldhop.workflow.job import Stage, findings_of
from foldhop.workflow.outputs import read_summary
from foldhop.workflow.provenance import Provenance
from foldhop.workflow.questions import Observable, passage_time
from foldhop.workflow.stages import (
    baseline,
    experiment,
    intermediates,
    kept,
    mechanism,
    modes,
    simulated,
    transition,
)
from foldhop.workflow.table import STAGES
from foldhop.workflow.values import FrameValues

Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Run(Shown):
    """The results in a directory. What its commands did not make is ``None``.

    The models count time in analysed frames: multiply by ``frame_time`` for ``time_unit``, which
    is the unit of ``summary``.
    """

    directory: Path
    summary: dict[str, Any]
    """The content of ``summary.json``."""
    provenance: Provenance | None
    routes: Routes | None
    """The routes of the paths alone, from ``foldhop paths``."""
    results: dict[str, Any]
    """By the names of their stages."""
    frames_lineage: str | None = None
    """Tells whether the directory still holds the frames of these results."""

    def get(self, stage: Stage[Result]) -> Result | None:
        return self.results.get(stage.name)

    def __getitem__(self, stage: Stage[Result]) -> Result:
        return self.results[stage.name]

    @property
    def paths(self) -> PathEnsemble | None:
        return self.get(intermediates.paths)

    @property
    def structure(self) -> Structure | None:
        consensus = self.provenance.consensus if self.provenance else None
        return replace(self.paths.structure, consensus=consensus) if self.paths else None

    @property
    def basis(self) -> Basis | None:
        fitted = self.get(modes.fitted_basis)
        return fitted.basis if fitted else self.get(intermediates.basis)

    @property
    def sampling(self) -> Sampling | None:
        """The simulated runs, where no trajectories were given."""
        done, top = self.get(simulated.sampling), self.get(transition.phi)
        return replace(done, transition_state=top) if done and top else done

    @property
    def alanine_scan(self) -> MutationScan | None:
        return self.get(experiment.alanine_scan)

    @property
    def refinement(self) -> Refinement | None:
        """What follows from the mutants of ``measured``."""
        return self.get(experiment.refinement)

    @property
    def prediction(self) -> Prediction | None:
        """The real protein's folding rate, where no trajectories were given."""
        return self.get(experiment.prediction)

    @property
    def koopman(self) -> KoopmanModel | None:
        return self.get(modes.koopman)

    @property
    def coordinates(self) -> list[Floats] | None:
        """For each trajectory, the (T, modes) values of up to five of the slowest modes."""
        stored = self.get(modes.coordinates)
        return stored.by_trajectory() if stored else None

    @property
    def mechanism(self) -> Mechanism | None:
        return self.get(mechanism.mechanism)

    @property
    def msm(self) -> MarkovStateModel | None:
        return self.mechanism.msm if self.mechanism else None

    @property
    def states(self) -> tuple[State, ...]:
        """The metastable states, from low Q to high."""
        return self.mechanism.states if self.mechanism else ()

    @property
    def folding(self) -> Folding | None:
        return self.mechanism.folding if self.mechanism else None

    @property
    def transition(self) -> Transition | None:
        """Each frame's committor, and the transition states."""
        return self.get(transition.transition)

    @cached_property
    def comparison(self) -> Comparison | None:
        """The basis against inverse Cα distances. Without ``compare_distances`` it is made now."""
        found, fitted = self.get(baseline.baseline), self.get(modes.fitted_basis)
        if not found and fitted and self.koopman:
            found = baseline.baseline.function(fitted, self.frames, self.koopman)
        return found.comparison if found else None

    @property
    def clock(self) -> Clock:
        return self.provenance.clock if self.provenance else FRAMES

    @property
    def frame_time(self) -> float | None:
        return self.clock.frame_time if self.provenance else None

    @property
    def time_unit(self) -> TimeUnit | None:
        return self.clock.time_unit if self.provenance else None

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Those of every stage. `Finding.text` words one with `clock`."""
        results = (self.provenance, *self.results.values())
        return tuple(dict.fromkeys(found for result in results for found in findings_of(result)))

    @property
    def frames(self) -> Dataset:
        """The analysed Cα frames, as `load_frames` gives them. They are read when they are used."""
        if self.sampling:
            return self.sampling.frames
        if RunDirectory(self.directory).lineage(kept.kept_frames.name) != self.frames_lineage:
            raise StoreError(f"{self.directory} holds another run by now; load it again")
        return load_frames(self.directory)

    def mfpt(self, source: str, target: str) -> Estimate:
        """The mean first passage time between the states of these names, in `time_unit`."""
        folding = self.mechanism.headline if self.mechanism else Folding(ends=None)
        # Older formats have no other time than the headline's.
        time = {("U", "F"): folding.fold, ("F", "U"): folding.unfold}.get((source, target))
        time = time or passage_time(self._fitted, source, target, self.clock)
        return time.map(lambda frames: frames * self.clock.frame_time)

    def average(self, values: FrameValues, state: str | None = None) -> Estimate:
        """The mean of ``values`` at equilibrium, or within one ``state``.

        ``values`` is a function of (F, N, 3) Cα positions in nm, or an array for each trajectory,
        with one row for each frame. A row may be an array, and the result then has its shape.
        """
        return self._observable(values).average(state)

    def correlation(self, values: FrameValues, times: ArrayLike | None = None) -> Curve:
        """The autocorrelation of ``values`` at equilibrium, from 1 at the time 0 towards 0.

        ``values`` are as for `average`, with one number a frame. ``times`` are in `time_unit`, and
        by default span five times the slowest relaxation.
        """
        return self._observable(values).correlation(times)

    def relaxation(
        self, values: FrameValues, start: str = "U", times: ArrayLike | None = None
    ) -> Curve:
        """The mean of ``values`` at ``times`` after all chains were in the state ``start``.

        It runs from the `average` of that state to that of all. See `correlation` for the rest.
        """
        return self._observable(values).relaxation(start, times)

    def assign(
        self,
        frames: "Source | Sequence[Source] | Dataset",
        *,
        top: "Source | None" = None,
        stride: int = 1,
        in_order: bool = True,
        features: FrameValues | None = None,
    ) -> dict[str, NDArray[Any]]:
        """Place any frames in the model, as columns with a row for each.

        They are ``file``, ``frame``, ``state``, ``q``, ``committor`` and the modes, as in
        `frame_table`. The column ``unlike`` marks the frames that resemble none that was fitted,
        and for which the others mean little.

        Parameters
        ----------
        frames, top, stride
            As for `foldhop.io.open_trajectories`. The topology is by default the run's.
        in_order
            ``False`` for frames that are no trajectory, so that none takes its state from the last.
        features
            Those of these frames, if the run had your own. Without them the modes are left out.
        """
        found = self._fitted
        assert self.structure and self.provenance and self.koopman
        if features is not None and self.basis:
            raise InputError("the run was fitted in its own basis; leave out the features")
        with TemporaryDirectory() as folder, parallel.using():
            data = read_frames(frames, self.structure, self.provenance, top, stride, folder)
            columns = assign_frames(
                data, self.structure, found, self.transition, self._extent, in_order=in_order
            )
            if self.basis:
                rows = data.map(self.basis.transform)
            elif features is None:
                return columns
            else:
                rows = modes.Features.own(features, data).values
            slow = rows.evaluate(partial(modes.slowest_modes, self.koopman), "Slow coordinates")
        return columns | {f"mode_{k}": mode for k, mode in enumerate(slow.T, start=1)}

    @property
    def _fitted(self) -> Mechanism:
        """With all that the questions above need."""
        if not self.mechanism:
            raise StoreError(
                f"{self.directory} holds no model; give the directory of a `foldhop run`"
            )
        if self.mechanism.decomposition.divide is None:
            raise StoreError(
                f"{self.directory} was written by an older foldhop, which did not store what this "
                "needs; run the same `foldhop run` again"
            )
        return self.mechanism

    @cached_property
    def _extent(self) -> Extent:
        assert self.structure
        return Extent.of(self.frames, self.structure, in_order=not self._fitted.untimed)

    def _observable(self, values: FrameValues) -> Observable:
        return Observable(values, self._fitted, self.frames, self.clock)

    def outputs(self) -> Outputs:
        """What ``foldhop run`` has to show."""
        from foldhop.report.run import show

        given = {name: getattr(self, name) for name in ("structure", "provenance", "sampling")}
        return show(self.results | given, self.clock, self.findings)

    def __repr__(self) -> str:
        name = f"{self.structure.name}, " if self.structure else ""
        return f"<Run of {name}from {', '.join(self.summary['commands'])}, in {self.directory}>"

    def __str__(self) -> str:
        return "\n  ".join([repr(self), *(f"{label}: {text}" for label, text in self._rows())])

    def _caption(self) -> str:
        return repr(self)[1:-1]

    def _rows(self) -> list[tuple[str, str]]:
        return [*self.outputs().rows.items(), *(("Warning", w) for w in self.summary["warnings"])]


def load(directory: str | PathLike[str]) -> Run:
    """Read the results in ``directory``. Later commands there do not change what was read."""
    store = RunDirectory(directory)
    try:
        return read_run(store, read_summary(store))
    finally:
        if store.has_changed():  # That is also the cause of any failure to read.
            raise StoreError(
                f"another foldhop is working in {directory}; load it when that is done"
            )


def load_frames(directory: str | PathLike[str]) -> Trajectories:
    """The Cα frames that ``foldhop run`` analysed in ``directory``, with weights and origins.

    They are what `foldhop.io.read_ca` gives, but come from the directory alone, and line up with
    `Run.coordinates`.
    """
    store = RunDirectory(directory)
    provenance = store.load("run", Provenance)
    found: Dataset | kept.KeptFrames
    if provenance.simulation:
        found = simulated.sampling.load(store).frames
        segments, files = found.segments, None
    elif kept.kept_frames.name in store:
        found = kept.kept_frames.load(store)
        segments, files = found.open(store), found.files
    else:
        raise StoreError(f"{directory} keeps no frames; run the same `foldhop run` again")
    return Trajectories(
        segments=segments,
        log_weights=found.log_weights,
        untimed=found.untimed,
        is_mixed=found.is_mixed,
        clock=provenance.clock,
        origins=provenance.origins,
        structure=replace(
            intermediates.paths.load(store).structure, consensus=provenance.consensus
        ),
        files=files or (),
    )


def read_run(directory: RunDirectory, summary: dict[str, Any]) -> Run:
    """`load`, for a directory that is open."""
    provenance = directory.load("run", Provenance) if "run" in directory else None
    names = provenance.stages if provenance else [n for n in ("paths", "basis") if n in directory]
    results = {name: STAGES[name].load(directory) for name in names}
    if found := results.get(mechanism.mechanism.name):
        model = results[modes.koopman.name] = found.vetted(results[modes.koopman.name])
        if not model.n_resolved:
            results[baseline.baseline.name] = baseline.Baseline()
    return Run(
        directory=directory.path,
        summary=summary,
        provenance=provenance,
        routes=directory.load("routes", Routes) if "routes" in directory else None,
        results=results,
        frames_lineage=directory.lineage(kept.kept_frames.name),
    )
