"""The choices behind a run, checked before any work is done or any result is given up."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from foldhop.basis import DEFAULT_METRIC, check_metric
from foldhop.errors import InputError, check_seed
from foldhop.mechanism.metastable import check_n_states
from foldhop.paths.ensemble import Preset
from foldhop.times import Duration, TimeUnit

if TYPE_CHECKING:
    from foldhop.allatom import Conditions


@dataclass(frozen=True, kw_only=True)
class BasisSettings:
    """The arguments of `sample_paths` and `build_basis`."""

    n_paths: int = 100
    preset: Preset = "default"
    max_hop: float | None = None
    metric: str = DEFAULT_METRIC
    n_functions: int | None = None
    with_distances: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        check_metric(self.metric)
        check_seed(self.seed)

    def overridden(self, **choices: Any) -> Self:
        """These settings, with each of ``choices`` that is not ``None`` in place of its own."""
        given = {name: value for name, value in choices.items() if value is not None}
        if given.get("preset") == "paper":
            given.setdefault("metric", "sch")
        return replace(self, **given)


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """What the user fixed of the Koopman and Markov models. The data decides the rest."""

    lag: Duration | None
    threshold: Duration | None
    n_states: int | None

    @classmethod
    def parse(cls, lag: str | None, threshold: str | None, n_states: int | None) -> Self:
        if n_states is not None:
            check_n_states(n_states)
        return cls(
            lag=None if lag is None else Duration.parse(lag, "--lag"),
            threshold=None if threshold is None else Duration.parse(threshold, "--threshold"),
            n_states=n_states,
        )

    def check_units(self, time_unit: TimeUnit) -> None:
        """Refuse a time that does not convert to that of the frames, before the long work."""
        for time in filter(None, (self.lag, self.threshold)):
            time.in_frames(1, time_unit)


@dataclass(frozen=True, kw_only=True)
class SimulationSettings:
    """How `run` makes its own trajectories."""

    engine: Literal["go", "openmm"] = "go"
    temperature: float | None = None
    """Reduced, by default the folding temperature; for OpenMM in kelvin, by default 300."""
    target_error: float = 0.15
    """The relative standard error of the slowest timescale at which to stop."""
    budget: str | None = None
    """The most to simulate, in all runs together: ``"50000frames"``, or ``"200ns"`` for OpenMM."""
    solvent: str | None = None
    """This and ``force_field`` are for OpenMM: see `foldhop.allatom.Conditions`."""
    force_field: str | None = None

    def __post_init__(self) -> None:
        if self.engine not in ("go", "openmm"):
            raise InputError(f"there is no engine {self.engine!r}; choose go or openmm")
        if not 0 < self.target_error < 1:
            raise InputError(
                f"the wanted error is a share between 0 and 1, not {self.target_error:g}; "
                "write 15% as 0.15"
            )
        if self.engine == "openmm":
            self.conditions()
        elif self.solvent or self.force_field:
            raise InputError("the Gō model has no solvent or force field; add --engine openmm")
        unit = "ns" if self.engine == "openmm" else "reduced"
        if self.budget and Duration.parse(self.budget, "--budget").unit not in ("frames", unit):
            raise InputError(
                f"--budget {self.budget} is not in the time of the engine {self.engine}; "
                f"write it as in 50000frames or 500{unit}"
            )

    def conditions(self) -> "Conditions":
        """What OpenMM simulates in."""
        from foldhop.allatom import Conditions

        choices: dict[str, Any] = {
            "solvent": self.solvent,
            "force_field": self.force_field,
            "temperature_k": self.temperature,
        }
        return Conditions(**{name: value for name, value in choices.items() if value is not None})

    def describe(self) -> str:
        """The model and its temperature, in words."""
        if self.engine == "openmm":
            return f"all-atom OpenMM, {self.conditions()}"

        return f"Cα Gō model at the reduced temperature {self.temperature}"
