"""Umbrellas and temperature exchange of Trp-cage's Gō model, against plain runs."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.io import netcdf_file

from biased_runs import Exchange, counted, frame_steps, plain_runs, save_colvar, save_windows
from foldhop import FoldhopError, InputError
from foldhop._base.units import BOLTZMANN
from foldhop.bias import reweight, study_ensembles
from foldhop.bias.conditions import check_layout
from foldhop.bias.formats.exchange import Swaps
from foldhop.dynamics import simulate
from foldhop.native import Ends, NativeFraction

LADDER = np.array([0.9, 0.93, 0.96, 0.99, 1.02, 1.05, 1.08, 1.11])
COLD = LADDER[1]
REDUCED = {"bias_unit": "reduced"}


@pytest.fixture(scope="module")
def plain(model):
    return plain_runs(model, COLD, 4000)[0]


@pytest.fixture(scope="module")
def truth(trpcage, plain):
    return counted(trpcage, plain)


@pytest.fixture(scope="module")
def assert_equilibrium(trpcage, plain):
    """The share of the frames below each value of Q must be that of the plain runs."""
    q = NativeFraction.of(trpcage)(np.concatenate(plain))

    def check(profile):
        expected = (q[:, None] < profile.edges[1:]).mean(axis=0)
        np.testing.assert_allclose(profile.shares.value.cumsum(), expected, atol=0.05)

    return check


@pytest.fixture(scope="module")
def exchange(model):
    return Exchange.run(model, LADDER, 50, 100)


@pytest.fixture(scope="module")
def followed(exchange, reading, tmp_path_factory):
    log = exchange.save_amber_log(tmp_path_factory.mktemp("amber") / "rem.log")
    options = {"exchange": log, "energies": exchange.energy, "temperature": COLD}
    return reweight(reading(exchange.ca_nm), **options, **REDUCED)


def assert_like(folding, truth):
    assert (folding.fold.value, folding.unfold.value) == pytest.approx(truth[:2], rel=0.25)
    assert folding.population.value == pytest.approx(truth[2], abs=0.05)


def test_exchange_gives_populations_times_and_a_melting_curve(followed, truth):
    study = study_ensembles(followed, Ends())
    assert followed.tram.has_converged and study.n_round_trips > 0
    assert_like(study.folding, truth)
    assert study.folding.order is not None
    assert (np.diff(study.melting.folded_share.value) < 0).all()
    assert LADDER[0] < study.melting.folding_temperature.value < LADDER[-1]


def test_the_free_energies_are_pymbars(exchange, followed):
    import pymbar

    potentials = exchange.by_rung(exchange.energy).ravel()[None].astype(float) / LADDER[:, None]
    expected = pymbar.MBAR(potentials, [exchange.energy.shape[1]] * len(LADDER)).f_k
    np.testing.assert_allclose(followed.mixture.free_energies.value, expected, atol=1e-5)


@pytest.mark.parametrize("program", ["gromacs", "gromacs -nex", "openmm", "no table"])
def test_files_by_temperature_give_what_files_by_replica_do(
    exchange, followed, reading, tmp_path, program
):
    times = 2.0 * np.arange(1, exchange.energy.shape[1] + 1)
    options = {"energies": exchange.by_rung(exchange.energy), "temperature": COLD, **REDUCED}
    if program.startswith("gromacs"):
        options["exchange"] = exchange.save_gromacs_log(tmp_path / "md.log", 2, "nex" in program)
    else:
        options["temperatures"] = LADDER
    if program == "openmm":
        options["exchange"] = exchange.save_openmm_log(tmp_path / "log.csv")
        options["energies"] = tmp_path / "energy.csv"
        table = (exchange.energy.T[..., None] / LADDER).reshape(len(times), -1)
        np.savetxt(options["energies"], table, delimiter=",")
    frames = reweight(reading(exchange.by_rung(exchange.ca_nm), times), **options)
    expected = exchange.by_rung(followed.weights.reshape(len(LADDER), -1))
    np.testing.assert_allclose(frames.weights, expected.ravel(), rtol=1e-3)
    ours, theirs = (study_ensembles(one, Ends()) for one in (frames, followed))
    if program == "no table":
        assert ours.folding.fold is None and not ours.rates
    else:
        assert ours.n_round_trips == theirs.n_round_trips
        assert ours.folding.fold.value == pytest.approx(theirs.folding.fold.value, rel=1e-2)


def test_recorded_temperatures_are_no_fault_once_the_swaps_are_given(exchange, reading, tmp_path):
    paths = [tmp_path / f"{replica}.nc" for replica in range(len(LADDER))]
    rungs = exchange.rungs.T.repeat(exchange.interval, axis=1)
    for path, ca_nm, own in zip(paths, exchange.ca_nm, LADDER[rungs], strict=True):
        with netcdf_file(path, "w") as file:
            for name, size in zip(axes := ("frame", "atom", "spatial"), ca_nm.shape, strict=True):
                file.createDimension(name, size)
            file.createVariable("coordinates", "f", axes)[:] = 10 * ca_nm
            file.createVariable("temp0", "d", axes[:1])[:] = own
    pooled, log = reading(paths), exchange.save_amber_log(tmp_path / "rem.log")
    frames = reweight(pooled, exchange=log, energies=exchange.energy, **REDUCED)
    assert "mixed-ensembles" in [finding.code for finding in pooled.findings]
    assert "mixed-ensembles" not in [finding.code for finding in frames.findings]
    assert not frames.is_mixed


def test_energies_at_one_temperature_do_not_join_hamiltonians(exchange, reading):
    frames = replace(reading(exchange.ca_nm[:2, :300]), is_mixed=True)
    given = {"energies": exchange.energy[:2, :300], "temperatures": [COLD], **REDUCED}
    assert reweight(frames, **given).is_mixed


def test_swaps_within_passages_give_no_times(model, reading, assert_equilibrium, tmp_path):
    quick = Exchange.run(model, LADDER, 600, 4)
    options = {"exchange": quick.save_amber_log(tmp_path / "rem.log"), "energies": quick.energy}
    frames = reweight(reading(quick.ca_nm), temperature=COLD, **options, **REDUCED)
    study = study_ensembles(frames, Ends())
    assert study.folding.fold is None and study.folding.unfold is None
    assert study.folding.cause.code == "no-times"
    assert study.folding.cause.values["share"] > 0.25
    assert_equilibrium(study.folding.profile)


def test_mistakes_with_exchange(exchange, reading, tmp_path):
    times = 2.0 * np.arange(1, exchange.energy.shape[1] + 1)
    by_rung, energies = (
        reading(exchange.by_rung(exchange.ca_nm), times),
        exchange.by_rung(exchange.energy),
    )
    gromacs = exchange.save_gromacs_log(tmp_path / "md.log", 2)
    for frames, changes, message in [
        (by_rung, {"temperatures": LADDER[[0, 7, 1, 2, 3, 4, 5, 6]]}, "0.93 and .* 1.11 differ"),
        (by_rung, {"energies": energies * 4.184}, "--bias-unit"),
        (by_rung, {"energies": energies[1:]}, "8 trajectories have 7 --energies"),
        (by_rung, {"temperatures": ()}, "--temperatures"),
        (by_rung, {"temperature": 0.3}, "effective frames"),
        (by_rung, {"energies": (), "temperature": 1.0}, "give --energies"),
        (by_rung, {"exchange": exchange.save_amber_log(tmp_path / "rem.log")}, "sorted by temp"),
        (reading(exchange.ca_nm, times), {"exchange": gromacs}, "follow replicas"),
        (reading(exchange.ca_nm, 2 * times), {"exchange": gromacs}, "join the logs"),
    ]:
        with pytest.raises(FoldhopError, match=message):
            reweight(frames, **{"energies": energies, "temperatures": LADDER} | changes, **REDUCED)


def test_frames_that_have_forgotten_their_replica_are_not_refused(exchange, reading):
    """As with many swaps between frames. Then those of one temperature are the most alike."""
    random = np.random.default_rng(0)
    frames = reading([random.permutation(run)[:400] for run in exchange.by_rung(exchange.ca_nm)])
    rungs = random.permuted(np.tile(np.arange(len(LADDER)), (400, 1)), axis=1)
    check_layout(Swaps(name="md.log", rungs=rungs, files_are_replicas=False), frames)


def test_runs_that_stay_as_they_were_started_give_no_population(model, reading):
    runs = [plain_runs(model, temperature, 300, n_runs=1) for temperature in (0.5, 0.52)]
    ca_nm, _, energies = map(np.concatenate, zip(*runs, strict=True))
    frames = reweight(reading(ca_nm), energies=energies, temperatures="0.5,0.52", **REDUCED)
    study = study_ensembles(frames)
    assert study.folding.population is study.melting is None
    assert study.findings[0].code == "unmixed"


def test_without_energies_the_frames_of_one_temperature_count(exchange, reading, tmp_path):
    log = exchange.save_amber_log(tmp_path / "rem.log")
    frames = reweight(reading(exchange.ca_nm), exchange=log, temperature=COLD)
    expected = exchange.rungs.T.repeat(exchange.interval, axis=1) == 1
    np.testing.assert_array_equal(frames.weights > 0, expected.ravel())


def test_hamiltonian_exchange_is_refused(data, reading, still):
    with pytest.raises(InputError, match="unchanged Hamiltonian"):
        reweight(reading(still(9, 9)), exchange=data / "trajectories/trpzip2_exchange/rem.log")


def test_umbrellas_and_runs_that_only_start_unfolded(
    model, reading, truth, assert_equilibrium, tmp_path
):
    centres, spring = np.linspace(0.05, 0.95, 16), 60.0
    umbrellas = np.c_[np.full(16, spring), centres]
    ca_nm, q, _ = plain_runs(model, COLD, 1000, umbrellas=umbrellas)
    starts = plain_runs(model, 1.4, 100, seed=1)[0][:, ::10].reshape(-1, *model.native_nm.shape)
    quench = simulate(model, starts, COLD, 60, frame_steps(model), seed=2)
    windows = save_windows(tmp_path, [*q, *quench.q], umbrellas)
    frames = reading([*ca_nm, *quench.ca_nm])
    frames = reweight(frames, windows=windows, temperature=COLD, **REDUCED)
    assert len(frames.ensembles) == 17
    folding = study_ensembles(frames, Ends()).folding
    assert_like(folding, truth)
    assert_equilibrium(folding.profile)

    kj = BOLTZMANN["kJ/mol"] * 300 / COLD
    colvars = [
        save_colvar(
            tmp_path / f"COLVAR.{index}", q=values, r_bias=kj * spring / 2 * (values - centre) ** 2
        )
        for index, (values, centre) in enumerate(zip(q, centres, strict=True))
    ]
    alone = study_ensembles(reweight(reading(ca_nm), bias=colvars, temperature=300), Ends())
    np.testing.assert_allclose(alone.centres[:, 0], centres, atol=1e-4)
    assert alone.folding.fold is None
    assert_equilibrium(alone.folding.profile)
