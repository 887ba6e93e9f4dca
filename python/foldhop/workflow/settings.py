"""The choices behind every command. Each field is a flag, and a keyword in Python."""

import os
import re
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, Self

import click

from foldhop._base.times import Duration, TimeUnit
from foldhop.errors import InputError, check_seed

if TYPE_CHECKING:
    from foldhop.allatom import Conditions

FILE = click.Path(exists=True, dir_okay=False)
POSITIVE = click.FloatRange(min=0, min_open=True)
COUNT = click.IntRange(min=1)


def _whole_number(text: str) -> int:
    """Large counts are easier to write as 2e7."""
    if not (number := float(text)).is_integer():
        raise ValueError(f"{text} is not a whole number")
    return int(number)


def option(
    default: object,
    flag: str,
    metavar: str | None,
    help: str,
    *,
    also: str = "",
    of: str = "run",
    helps: Mapping[str, str] | None = None,
    only: Literal["trajectories", "simulation"] | None = None,
    **parsing: Any,
) -> Any:
    """A field of `Settings`, which the command that it is ``of`` has as ``flag``.

    ``also`` names the other commands that have it, and ``helps`` gives their help where it differs.
    ``only`` says with which frames it has an effect; with the others it is refused. ``parsing``
    goes to `click.option`.
    """
    commands = dict.fromkeys([of, *also.split()], help) | dict(helps or {})
    parsing["metavar"] = metavar
    metadata = {"flag": flag, "commands": commands, "only": only, "click": parsing}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a command was asked to do, checked before any work is done or any result given up."""

    native: str = ""
    trajectories: tuple[str, ...] = ()
    features: str = ""
    """These three and ``top`` hold the names of the inputs, as they were given."""

    # fmt: off
    # The structure
    chain: str | None = option(
        None, "--chain", "ID[,ID]", "Chain or chains to use, where there are several: A,B.",
        also="paths simulate network")
    residues: str | None = option(
        None, "--residues", "FIRST-LAST", "Residues to use, in the file's numbering: 1-39.",
        also="paths simulate network")
    reduce: bool = option(
        False, "--reduce", None, "Open the disulfides.", also="paths simulate", is_flag=True)
    disulfides: str | None = option(
        None, "--disulfides", "I-J[,I-J]",
        "All the disulfides: 5-55,14-38. [default: by the distances of the sulfurs]",
        also="paths simulate")
    min_plddt: float | None = option(
        None, "--min-plddt", "SCORE",
        "In a predicted model, residues below this make no native contacts. [default: 70]",
        also="paths simulate network", type=float)

    # Reading trajectories
    top: str | None = option(
        None, "--top", "FILE", "Topology of the trajectories.",
        helps={"frames": "The topology, if it has moved."},
        also="network", only="trajectories", type=FILE)
    dt: str | None = option(
        None, "--dt", "TIME", "Time between frames, such as 200ps. [default: the files']",
        also="network")
    stride: int = option(
        1, "--stride", "K", "Use every Kth frame.",
        also="network", only="trajectories", type=COUNT)
    skip: str | None = option(
        None, "--skip", "TIME", "Leave out the start of each file, such as 100ns.",
        also="network", only="trajectories")

    # Biased trajectories
    bias: tuple[str, ...] = option(
        (), "--bias", "COLVAR", "PLUMED's output, once for each trajectory, in their order.",
        also="network", only="trajectories", type=FILE, multiple=True)
    bias_columns: str | None = option(
        None, "--bias-column", "NAME[,NAME]", "The columns of COLVAR to add. [default: all biases]",
        also="network", only="trajectories")
    bias_unit: str | None = option(
        None, "--bias-unit", None,
        "Of biases and energies whose files do not state it. [default: kJ/mol, if confirmed]",
        also="network", only="trajectories",
        type=click.Choice(["kJ/mol", "kcal/mol", "eV", "reduced"]))
    log_weights: tuple[str, ...] = option(
        (), "--log-weights", "FILE", "A column of text or .npy, once for each trajectory.",
        also="network", only="trajectories", type=FILE, multiple=True)
    windows: str | None = option(
        None, "--windows", "FILE", "Umbrella windows, as one line FILE CENTRE SPRING for each.",
        also="network", only="trajectories", type=FILE)
    period: float | None = option(
        None, "--period", "P", "Of the variable in --windows, such as 360 for an angle.",
        also="network", only="trajectories", type=POSITIVE)
    energies: tuple[str, ...] = option(
        (), "--energies", "FILE", "Potential energies, once for each trajectory.",
        also="network", only="trajectories", type=FILE, multiple=True)
    temperatures: str | None = option(
        None, "--temperatures", "T,T,...", "Of each trajectory. [default: from the files]",
        also="network", only="trajectories")
    exchange: str | None = option(
        None, "--exchange", "LOG", "The swaps of replica exchange: md.log, rem.log or log.csv.",
        also="network", only="trajectories", type=FILE)
    trust_pairing: bool = option(
        False, "--trust-pairing", None, "Give populations though the bias does not move with Cα.",
        also="network", only="trajectories", is_flag=True)

    # The kinetic models
    ends: str | None = option(
        None, "--ends", "LOW,HIGH",
        "Unfolded is Q below LOW, and folded is Q above HIGH. [default: 0.2,0.75]",
        also="network", helps={"compare": "The two values of Q. [default: from the runs]"})
    reference: tuple[str, ...] = option(
        (), "--reference", "NAME=FILE", "The state that holds this structure is called NAME.",
        only="trajectories", multiple=True)
    lag: str | None = option(
        None, "--lag", "TIME", "Lag time, such as 100ns or 20frames. [default: from the data]",
        helps={"network": "Lag of the temporal edges. [default: one frame after --stride]"})
    threshold: str | None = option(
        None, "--threshold", "TIME",
        "Distance between clusters, as a time such as 40ns. [default: from the data]")
    n_states: int | None = option(
        None, "--states", "N", "States, with U and F. [default: from the data]", type=COUNT)

    # The paths and the basis
    n_paths: int = option(
        100, "--paths", "N", "Folding paths. [default: 16, or 100 for the metric sch]",
        helps={"paths": "Folding paths. [default: 100]",
               "funnel": "Paths on the grid. [default: 1000]"}, type=COUNT)
    preset: Literal["default", "paper"] = option(
        "default", "--preset", None,
        "paper: the published objective and constants, and --metric sch.",
        helps={"funnel": "Objective of the paths. The paper's leaves them broken."},
        also="paths", type=click.Choice(["default", "paper"]))
    max_hop: float | None = option(
        None, "--max-hop", "SCH", "Longest step along a path. [default: 0.15]",
        also="paths", type=POSITIVE)
    metric: str = option(
        "kinetic", "--metric", "NAME",
        "kinetic, distance, soft-hops, sch (the paper's) or hamming. [default: kinetic]",
        also="paths")
    n_functions: int | None = option(
        None, "--functions", "N", "The most Gaussians. [default: one for each Cα pair, 200 to 640]",
        also="paths", type=int)
    with_distances: bool = option(
        False, "--with-distances/--without-distances", None,
        "Add the inverse Cα distances to the basis. [default: without]", also="paths")
    compare_distances: bool = option(
        False, "--compare-distances", None,
        "Test the basis against inverse Cα distances on held-out frames.", is_flag=True)
    relaxed: bool = option(
        False, "--relaxed", None, "Centre the basis on the structures of `backmap`.", is_flag=True)
    seed: int = option(
        0, "--seed", "N", "Seed of every random step. [default: 0]",
        also="paths simulate backmap network funnel compare frames",
        type=click.IntRange(0, 2**32 - 1))

    # The model
    model: str = option(
        "classic", "--model", "NAME", "Which Gō model. [default: classic]",
        also="simulate", only="simulation")
    mutate: str | None = option(
        None, "--mutate", "W8A[,L5A]", "Simulate this mutant, at the wild type's temperature.",
        also="simulate", only="simulation")
    measured: str | None = option(
        None, "--measured", "FILE", "Your mutants: a table with the columns mutation and phi.",
        only="simulation", type=FILE)
    concentration: str | None = option(
        None, "--concentration", "C", "Of each of several chains, such as 200uM. [default: 1mM]",
        also="simulate", only="simulation")
    temperature: float | None = option(
        None, "--temperature", "T",
        "Reduced, or kelvin for OpenMM and for biased trajectories. "
        "[default: the folding temperature, or 300]",
        also="simulate", type=POSITIVE, helps={
            "backmap": "In kelvin, at the end. [default: 300]",
            "network": "Of the simulation in kelvin, for energies in a molar unit."})

    # Sampling
    engine: Literal["go", "openmm"] = option(
        "go", "--engine", None,
        "What simulates: the Cα Gō model, or all-atom OpenMM. [default: go]",
        only="simulation", type=click.Choice(["go", "openmm"]))
    target_error: float = option(
        0.1, "--target-error", "SHARE",
        "Stop simulating at this relative error of the passage times. [default: 0.1]",
        only="simulation", type=float)
    budget: str | None = option(
        None, "--budget", "TIME", "Or stop after this much in all: 50000frames, or 200ns.",
        only="simulation")
    solvent: str | None = option(
        None, "--solvent", None,
        "For OpenMM: water and ions, or the quicker generalised Born model. [default: explicit]",
        also="backmap", only="simulation", type=click.Choice(["explicit", "implicit"]))
    force_field: str | None = option(
        None, "--force-field", "NAME",
        "For OpenMM. Explicit: charmm36m, amber14 or amber19. Implicit: amber99sbildn or amber14. "
        "[default: the first]", also="backmap", only="simulation")

    # Plain runs
    steps: int = option(
        0, "--steps", "N", "Steps of all runs together, such as 2e7.",
        of="simulate", type=_whole_number, required=True)
    n_runs: int | None = option(
        None, "--runs", "N",
        "Runs that share the steps. [default: up to 32, of at least 1,000 frames]",
        of="simulate", helps={"funnel": "Langevin runs. [default: 1000]"}, type=COUNT)
    steps_per_frame: int | None = option(
        None, "--interval", "STEPS",
        "Steps between saved frames. [default: from the chain's length]", of="simulate", type=COUNT)

    # Back-mapping
    limit: int | None = option(
        None, "--limit", "N",
        "Structures, spread evenly in SCH. [default: enough to cover the paths]",
        of="backmap", helps={"frames": "Draw N by their weights. [default: all]"}, type=COUNT)
    time: str = option(
        "1ns", "--time", "TIME", "Dynamics for each structure. [default: 1ns]", of="backmap")
    export: tuple[str, ...] = option(
        (), "--export", None, "Also write DIR/seeds for GROMACS or OpenMM. May be repeated.",
        of="backmap", type=click.Choice(["gro", "xml"]), multiple=True)

    # Networks
    states: str = option(
        "auto", "--states", None, "What a node is. [default: maps, or sch where they are too many]",
        of="network", type=click.Choice(["auto", "maps", "sch", "hdbscan", "dssp"]))
    n_clusters: int | None = option(
        None, "--clusters", "N", "SCH centres. [default: from the frames]",
        of="network", type=click.IntRange(2))
    start: str | None = option(
        None, "--start", "NODES", "Committor 0: node:3,17 or frame:0 or q:0-0.2.", of="network")
    end: str | None = option(None, "--end", "NODES", "Committor 1, named likewise.", of="network")
    energy_unit: str | None = option(
        None, "--energy-unit", None, "[default: kT, or kJ/mol with --temperature]",
        of="network", type=click.Choice(["kT", "kJ/mol", "kcal/mol"]))
    umap: bool = option(
        False, "--umap", None, "Add a UMAP layout. Needs foldhop[umap].",
        of="network", is_flag=True)
    # fmt: on

    @classmethod
    def options(cls, command: str) -> dict[str, Field[Any]]:
        """The fields that are options of ``command``."""
        return {f.name: f for f in fields(cls) if command in f.metadata.get("commands", ())}

    @classmethod
    def of(cls, command: str, options: Mapping[str, Any], **inputs: Any) -> Self:
        """Checked settings from the ``options`` of ``command``. ``None`` means the default."""
        known = cls.options(command)
        if unknown := [name for name in options if name not in known]:
            raise InputError(f"there is no option {unknown[0]!r}; choose from {', '.join(known)}")
        given = {name: _plain(value) for name, value in options.items() if value is not None}
        if isinstance(given.get("residues"), tuple):
            given["residues"] = "{}-{}".format(*options["residues"])
        for name in "bias_columns", "temperatures":
            if not isinstance(given.get(name, ""), str):
                given[name] = ",".join(map(str, given[name]))
        for name in given.keys() & {"bias", "log_weights", "energies"}:
            given[name] = _names(given[name])
        if (ends := given.get("ends")) is not None:
            given["ends"] = ",".join(map(str, ends)) if isinstance(ends, tuple) else str(ends)
        for name in "chain", "mutate", "disulfides":
            if isinstance(given.get(name), tuple):
                given[name] = ",".join(map(str, given[name]))
        if isinstance(named := given.get("reference"), Mapping):
            given["reference"] = tuple(f"{name}={file}" for name, file in named.items())
        elif isinstance(named, str):
            given["reference"] = (named,)
        settings = cls(**_implied(command, given) | given, **inputs)
        settings._check()
        return settings

    @property
    def is_weighted(self) -> bool:
        """Whether the trajectories come with a bias, weights or temperatures."""
        # Earlier versions stored kJ/mol where no unit was given.
        is_given = (getattr(self, name) not in (None, False, (), "kJ/mol") for name in _WEIGHTING)
        return bool(self.trajectories) and any(is_given)

    @property
    def references(self) -> dict[str, str]:
        """The file of each name. A name also names files and table columns, so it is plain."""
        found: dict[str, str] = {}
        for name, _, file in (text.partition("=") for text in self.reference):
            # `frames --state`, and some file systems, do not tell capitals apart.
            taken = r"[UF]|[TIS]\d*|folded|unfolded|trap|intermediate|structured|transition"
            is_taken = re.fullmatch("|".join([taken, *found]), name, re.IGNORECASE)
            if is_taken or not (file and re.fullmatch(r"\w[\w-]{0,39}", name)):
                raise InputError(
                    f"--reference {name}={file} needs a file, and a plain name that "
                    "no other state has; write it as in open=open.pdb"
                )
            found[name] = file
        return found

    def conditions(self) -> "Conditions":
        """What OpenMM simulates in."""
        from foldhop.allatom import Conditions

        choices: dict[str, Any] = {
            "solvent": self.solvent,
            "force_field": self.force_field,
            "temperature_k": self.temperature and float(self.temperature),
        }
        return Conditions(**{name: value for name, value in choices.items() if value is not None})

    def describe(self) -> str:
        """The simulated model and its temperature, in words."""
        if self.engine == "openmm":
            return f"all-atom OpenMM, {self.conditions()}"
        return f"Cα Gō model at the reduced temperature {self.temperature}"

    def arguments(self, command: str = "run") -> list[str]:
        """The words after ``foldhop`` that ask for these settings, but for ``-o DIR``."""
        words = [command, *filter(None, (self.native, *self.trajectories))]
        implied = _implied(command, vars(self))
        for name, known in self.options(command).items():
            value, flag = getattr(self, name), known.metadata["flag"].split("/")[0]
            if value is True:
                words.append(flag)
            elif value != implied.get(name, known.default):
                each = value if known.metadata["click"].get("multiple") else [value]
                words += [word for item in each for word in (flag, str(item))]
        return words

    def _check(self) -> None:
        from foldhop.basis import check_metric
        from foldhop.dynamics.model import MODELS
        from foldhop.mechanism.states.search import check_n_states
        from foldhop.native import Ends

        unused = "simulation" if self.trajectories else "trajectories"
        for known in fields(self):
            if known.metadata.get("only") == unused and getattr(self, known.name) != known.default:
                raise InputError(_NO_EFFECT[unused].format(known.metadata["flag"]))
        if self.model not in MODELS:
            raise InputError(f"there is no model {self.model!r}; choose from {', '.join(MODELS)}")
        check_metric(self.metric)
        check_seed(self.seed)
        check_n_states(self.n_states)
        if self.ends is not None:
            Ends.parse(self.ends)
        times = {"--lag": self.lag, "--threshold": self.threshold}
        parsed = [Duration.parse(text, flag) for flag, text in times.items() if text is not None]
        if not self.trajectories:
            self._check_simulation(parsed)

    def _check_simulation(self, times: list[Duration]) -> None:
        if self.engine not in ("go", "openmm"):
            raise InputError(f"there is no engine {self.engine!r}; choose go or openmm")
        if not 0 < self.target_error < 1:
            raise InputError(
                f"the wanted error is a share between 0 and 1, not {self.target_error:g}; "
                "write 15% as 0.15"
            )
        if self.engine == "go" and (self.solvent or self.force_field):
            raise InputError("the Gō model has no solvent or force field; add --engine openmm")
        if self.measured and (self.mutate or self.engine != "go"):
            raise InputError(
                "--measured sets your mutants against the Gō model of the structure as it is; "
                "leave out --mutate and --engine"
            )
        if self.engine == "openmm":
            if self.mutate or self.concentration:
                raise InputError(
                    "--mutate and --concentration are for the Gō model; for OpenMM, give the "
                    "mutant's own structure"
                )
            self.conditions()
        unit: TimeUnit = "ns" if self.engine == "openmm" else "reduced"
        if self.budget and Duration.parse(self.budget, "--budget").unit not in ("frames", unit):
            raise InputError(
                f"--budget {self.budget} is not in the time of the engine {self.engine}; "
                f"write it as in 50000frames or 500{unit}"
            )
        for time in times:
            time.in_frames(1, unit)


_WEIGHTING = (
    "bias", "bias_columns", "bias_unit", "log_weights", "windows", "energies", "temperatures",
    "exchange", "temperature", "period", "trust_pairing",
)  # fmt: skip
_NO_EFFECT = {
    "simulation": "{} and the other settings of a simulation have no effect on given "
    "trajectories; leave out one or the other",
    "trajectories": "{} is for trajectories, but none were given; name the native structure first "
    "and the trajectories after it",
}


def weighting(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's ``options`` that are arguments of `foldhop.bias.reweight`."""
    given = {name: options.get(name) for name in _WEIGHTING}
    return {name: one for name, one in given.items() if one is not None and one is not False}


def _names(files: object) -> tuple[str, ...]:
    """Of one file or several. Arrays in their place are not kept with the settings."""
    listed = files if isinstance(files, tuple) else (files,)
    return listed if all(isinstance(file, str) for file in listed) else ("<arrays>",)


def _implied(command: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that depend on the command, or on other options."""
    implied: dict[str, Any] = {"metric": "sch"} if given.get("preset") == "paper" else {}
    # Only the published basis grows with the paths. The others are as good from 8 as from 100.
    if command == "run" and (implied | dict(given)).get("metric") != "sch":
        implied["n_paths"] = 16
    return implied


def _plain(value: object) -> Any:
    """Python's other ways to write an option, in the form that is stored."""
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    return str(value) if isinstance(value, os.PathLike | Duration) else value
