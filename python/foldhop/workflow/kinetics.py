"""``foldhop run``: from a native structure, with or without trajectories, to a mechanism."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

from foldhop import parallel
from foldhop.errors import InputError, warn_all
from foldhop.io import open_trajectories
from foldhop.io.systems import Source
from foldhop.paths.ensemble import Preset
from foldhop.structure import Structure
from foldhop.workflow import intermediates
from foldhop.workflow.job import Job
from foldhop.workflow.kinetics_outputs import republish
from foldhop.workflow.outputs import holding_warnings, open_output
from foldhop.workflow.results import Run, read_run
from foldhop.workflow.settings import ModelSettings, SimulationSettings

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
    threshold: str | None = None,
    n_states: int | None = None,
    n_paths: int | None = None,
    preset: Preset | None = None,
    max_hop: float | None = None,
    metric: str | None = None,
    n_functions: int | None = None,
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
    threshold
        The time that sets clusters apart in the commute map. By default it comes from the data.
    n_states
        By default it comes from the spectral gap.
    n_paths, preset, max_hop, metric, n_functions, with_distances, seed
        As for `sample_paths` and `build_basis`. Each defaults to what ``foldhop paths`` used in
        ``output``, if it was run there. ``preset="paper"`` implies ``metric="sch"``.
    relaxed
        Centre the basis on the structures that ``foldhop backmap`` made in ``output``.
    """
    _check_source(trajectories is not None, simulation, top, stride)
    model = ModelSettings.parse(lag, threshold, n_states)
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
                n_functions=n_functions,
                with_distances=with_distances,
                seed=seed,
            )
            job = Job(directory, structure, settings, model, relaxed)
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
        raise InputError(
            "--top and --stride describe trajectories, but none were given; "
            "name the native structure first and the trajectories after it"
        )
