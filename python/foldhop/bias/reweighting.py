"""From trajectories and the files beside them to frames at equilibrium."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from foldhop._base.units import BOLTZMANN, BiasUnit
from foldhop.bias.conditions import check_layout, ensembles_of, temperatures_of, with_replicas
from foldhop.bias.formats.colvar import read_colvar
from foldhop.bias.formats.energies import read_energies, read_energy_matrix
from foldhop.bias.formats.exchange import read_swaps
from foldhop.bias.formats.text import Column, read_column
from foldhop.bias.formats.windows import read_windows
from foldhop.bias.pairing import frame_numbers, pair
from foldhop.bias.plumed import Bias, interpret
from foldhop.bias.restraints import Restraints
from foldhop.bias.series import Series
from foldhop.bias.slips import check_centres, check_plain_runs, check_slopes
from foldhop.bias.weighted import Weighted, joined, weighed
from foldhop.continuity import check_time_order
from foldhop.errors import InputError
from foldhop.findings import Finding, Wording
from foldhop.io import Trajectories

_SAME_TEMPERATURE = 2e-4
"""Relative. Logs round temperatures to 0.1 K."""
_COLDEST = 150

_EXCHANGED = Wording("exchange", "the files exchange replicas, so they are no plain runs", "note")
_COLD = Wording(
    "cold-bias",
    "the temperature was taken as {temperature:g} K; if it is in °C add 273.15, and if it is "
    "reduced give --bias-unit reduced",
)
_PLUMEDS_UNIT = Wording(
    "bias-unit", "the bias was taken as kJ/mol, PLUMED's default; confirm that with --bias-unit"
)
_SKEWED = Wording(
    "log-weights",
    "the values of {file} are positive and skewed, as weights are; if they are weights give their "
    "logarithms, and if they are logarithms subtract the largest to confirm it",
)


def reweight(
    frames: Trajectories,
    *,
    bias: str | PathLike[str] | Sequence[str | PathLike[str]] = (),
    bias_columns: str | Sequence[str] = (),
    log_weights: Column | Sequence[Column] = (),
    windows: str | PathLike[str] | None = None,
    period: float | None = None,
    energies: Column | Sequence[Column] = (),
    temperatures: str | Sequence[float] = (),
    exchange: str | PathLike[str] | None = None,
    temperature: float | None = None,
    bias_unit: BiasUnit | None = None,
    trust_pairing: bool = False,
    seed: int = 0,
) -> Weighted:
    """Check the time order of the frames of `foldhop.io.read_ca`, and weigh them.

    Every analysis takes the result.

    Parameters
    ----------
    bias
        PLUMED's COLVAR or a ``.colvars.traj`` for each trajectory: metadynamics, OPES, a static
        bias, or umbrella windows whose variables are printed too.
    bias_columns
        The columns to add up. By default all biases, with ``rbias`` in place of its ``bias``.
    log_weights
        A column of text, a ``.npy`` file or an array for each trajectory, or one for all.
    windows
        A file with the line ``FILE CENTRE SPRING`` for each trajectory, for ½ k (s − s₀)².
    period
        Of the variable in ``windows``, such as 360.
    energies
        The potential energies of each trajectory, or the one table of an OpenMM exchange.
    temperatures
        Of each trajectory, or with ``exchange`` of each ensemble, unless the files state them.
    exchange
        GROMACS's ``md.log``, Amber's ``rem.log`` or OpenMM's ``log.csv``.
    temperature
        That of a biased run. With ``energies``, the wanted one, by default the lowest.
    bias_unit
        Of the files that do not state their own. Without it, the frames must confirm kJ/mol, which
        is only assumed for PLUMED. Temperatures are in kelvin, unless it is reduced.
    trust_pairing
        Give populations though the bias does not move with the Cα atoms, as one on a ligand.
    """
    colvars, columns, given = _listed(bias), _listed(energies), _listed(log_weights)
    if given and (colvars or columns or windows or exchange):
        raise InputError("--log-weights are complete; leave out the bias and the energies, or them")
    if (colvars and windows) or (bias_columns and not colvars):
        raise InputError("--bias-column goes with --bias, and --windows goes without it")
    if period is not None and not (windows and 0 < period < np.inf):
        raise InputError(f"--period {period} must be positive, and goes with --windows")
    if (unit := bias_unit or "kJ/mol") not in BOLTZMANN:
        raise InputError(f"there is no energy unit {unit!r}; choose {', '.join(BOLTZMANN)}")
    is_recorded = any(file.recorded for file in frames.files)
    if not (given or colvars or columns or windows or exchange or len(temperatures) or is_recorded):
        raise InputError(
            "--temperature and the choices of a bias have no effect on given trajectories without "
            "--bias, --windows or --energies; add those, or leave these out"
        )
    frames = check_time_order(_exchanged(frames) if exchange else frames)
    logs = _log_weights(given, frames) if given else []
    boltzmann, names = BOLTZMANN[unit], [file.name for file in frames.files]
    swaps = read_swaps(Path(exchange), names) if exchange else None
    printed = [read_colvar(Path(path)) for path in colvars]
    variables, listed = read_windows(Path(windows)) if windows else ([], np.zeros((1, 3)))
    stated = listed[:, 2] if (listed[:, 2] > 0).all() else swaps.temperatures if swaps else ()
    ladder = np.array(_numbers(_words(temperatures)) or stated, float)
    ladder = np.resize(ladder, len(names)) if len(ladder) == 1 else ladder
    if swaps and len(columns) == 1 and len(ladder) == len(names) > 1:
        potentials = read_energy_matrix(Path(columns[0]), swaps, boltzmann * ladder)
    else:
        potentials = [read_energies(source, unit) for source in columns]
    options = f"lines in {windows}", "--bias", "--log-weights", "--energies", "--temperatures"
    counts = len(variables), len(printed), len(logs), len(potentials), len(ladder)
    for what, n in zip(options, counts, strict=True):
        if n not in (0, len(names)):
            raise InputError(f"{len(names)} trajectories have {n} {what}; give one for each")
    if len(stated) and not np.allclose(ladder, stated, _SAME_TEMPERATURE):
        raise InputError(
            f"{exchange or windows} states other temperatures; leave out --temperatures"
        )

    biases = logs or printed or variables
    is_trusted = trust_pairing or bool(logs)  # Weights often come from the solvent's energy.
    frames, (biases, potentials), checks = pair(frames, biases, potentials, is_trusted)
    values, files = [one.values for one in biases], frame_numbers(frames)[0]
    if logs:
        checks += _check_logarithms(logs)
        return weighed(replace(frames, temperature=temperature), np.concatenate(values), checks)
    wanted = None if temperature is None else _numbers([temperature])[0]
    own = temperatures_of(frames, ladder, swaps, None if columns else wanted)
    wanted = wanted or float(own.min())
    wanted = float(next(iter(own[np.isclose(own, wanted, _SAME_TEMPERATURE)]), wanted))
    checks += [_COLD(temperature=own.min())] * bool(unit != "reduced" and own.min() < _COLDEST)
    if not potentials and (own != wanted).all():
        raise InputError(
            f"no frame is of the temperature {wanted:g}, as the files state {own.min():g} to "
            f"{own.max():g}; choose one of theirs, or give --energies to reach it"
        )

    kt, acted = boltzmann * own, Bias(shared=np.zeros(len(own)))
    if printed:
        acted = interpret(biases, _words(bias_columns), kt.min(), frames)
        checks += acted.findings
    elif variables:
        present, numbers = np.unique(files, return_inverse=True)
        restraints = Restraints(
            variables=np.concatenate(values)[:, None],
            centres=listed[present, :1],
            springs=listed[present, 1:2],
            periods=np.array([period or 0.0]),
        )
        check_centres(restraints, numbers, kt.min())
        check_plain_runs(restraints, numbers, kt.min())
        acted = replace(acted, restraints=restraints)
    if swaps:
        check_layout(swaps, frames)
        if acted.restraints is None and (swaps.in_lambda or not np.ptp(own)):
            raise InputError(
                f"the replicas of {swaps.name} differ in their Hamiltonians, so they can be "
                "neither pooled nor joined; give the unchanged replica alone, without --exchange"
            )

    ensembles = verdict = None
    if potentials or acted.restraints is not None:
        total = np.concatenate([one.values for one in potentials]) if potentials else None
        ensembles = ensembles_of(files, own, acted, total, boltzmann)
        ensembles = with_replicas(ensembles, frames, swaps)
        if len(ensembles) > 1:
            firsts = np.unique(ensembles.sampled, return_index=True)[1]
            checks.append(verdict := check_slopes(ensembles, [names[k] for k in files[firsts]]))
    if not bias_unit and not (verdict and verdict.severity == "passed"):
        checks += _assume_unit([*variables, *potentials], printed)
    result = replace(frames, temperature=wanted, ensembles=ensembles)
    if ensembles is not None:
        return joined(result, checks, seed)
    return weighed(result, np.where(own == wanted, acted.shared / kt, -np.inf), checks)


def _assume_unit(columns: list[Series], printed: Sequence[Series]) -> list[Finding]:
    """Only PLUMED has one unit whatever program runs it. Colvars, which counts steps, has not."""
    if any(not one.states_unit for one in columns) or any(one.counts_steps for one in printed):
        raise InputError(
            "no file states the unit of energy, and the frames do not settle it; give --bias-unit, "
            "which is usually kcal/mol for WHAM, Amber and NAMD, and kJ/mol for GROMACS and OpenMM"
        )
    return [_PLUMEDS_UNIT()] * bool(printed)


def _exchanged(frames: Trajectories) -> Trajectories:
    """Swaps are no fault where their table is given, whatever the files record of them."""
    explained = frames.untimed if any(file.recorded for file in frames.files) else None
    findings = tuple(found for found in frames.findings if found != explained)
    return replace(frames, untimed=_EXCHANGED(), is_mixed=False, findings=findings)


def _log_weights(given: list[Column], frames: Trajectories) -> list[Series]:
    """For each trajectory, also where one column holds those of all."""
    series = [read_column(source, "log weights") for source in given]
    bounds = np.cumsum([file.n_frames for file in frames.files])
    if len(series) == 1 < len(bounds) and len(series[0].values) == bounds[-1]:
        parts = np.split(series[0].values, bounds[:-1])
        return [Series(name=series[0].name, values=part) for part in parts]
    return series


def _check_logarithms(series: list[Series]) -> list[Finding]:
    values = np.concatenate([one.values for one in series])
    # Logarithms have no scale, so nobody normalises them.
    scales = np.array([(x.sum(), x.mean(), x.max()) for x in (values, *(s.values for s in series))])
    is_one = np.isclose(scales, 1, 1e-3)
    if values.min() >= 0 and (is_one[0] | is_one[1:].all(axis=0)).any():
        raise InputError(
            f"the values of {series[0].name} are not negative and have a sum, mean or maximum of "
            "1, as weights do; give their logarithms"
        )
    is_skewed = values.min() >= 0 and 0 < 1.2 * np.median(values) < values.mean()
    return [_SKEWED(file=series[0].name)] if is_skewed else []


def _listed(given: Any) -> list[Any]:
    """A list of sources, from that or from one file or column of numbers."""
    is_one = isinstance(given, str | PathLike) or isinstance(next(iter(given), None), Real)
    return [given] if is_one else list(given)


def _words(given: str | Sequence[Any]) -> list[Any]:
    return given.replace(",", " ").split() if isinstance(given, str) else list(given)


def _numbers(temperatures: Sequence[Any]) -> list[float]:
    with suppress(TypeError, ValueError):
        if all(0 < float(temperature) < np.inf for temperature in temperatures):
            return list(map(float, temperatures))
    raise InputError(
        f"temperatures are positive numbers, not {', '.join(map(str, temperatures))}; "
        "write them as in 300,310,320"
    )
