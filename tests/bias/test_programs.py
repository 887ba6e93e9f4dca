"""Files that GROMACS, PLUMED and Amber wrote, given rightly and with the usual slips."""

import numpy as np
import pytest
from scipy.special import softmax

from biased_runs import Windows, save_colvar
from foldhop._base.units import BOLTZMANN
from foldhop.bias import reweight, study_ensembles
from foldhop.bias.formats.exchange import read_swaps
from foldhop.bias.restraints import Restraints
from foldhop.bias.slips import check_plain_runs
from foldhop.errors import DataError, InputError
from foldhop.native import Ends
from input_files import read

CENTRES, SPRING = np.linspace(0.6, 2.6, 6), 60
KT = BOLTZMANN["kJ/mol"] * 280


@pytest.fixture(scope="module")
def gromacs(data):
    return data / "programs/gromacs"


@pytest.fixture(scope="module")
def amber(data):
    return data / "programs/amber"


@pytest.fixture(scope="module")
def runs(gromacs, trpcage):
    return lambda *names: read([gromacs / n for n in names], trpcage, top=gromacs / "ca.gro")


@pytest.fixture(scope="module")
def chignolin(data, amber):
    native, top = data / "structures/1UAO.pdb", amber / "chignolin.parm7"
    return lambda *names: read([amber / name for name in names], native, top=top)


@pytest.fixture(scope="module")
def pulled(gromacs, runs):
    rows = [np.loadtxt(gromacs / f"windows/pullx{k}.xvg", comments="@") for k in range(6)]
    return runs(*(f"windows/run{k}.xtc" for k in range(6))), rows


@pytest.fixture
def windows(pulled, tmp_path):
    def weighted(centres=CENTRES, spring=SPRING, scale=1, order=range(6), more="", **options):
        for k, centre in zip(order, centres, strict=True):
            np.savetxt(tmp_path / f"{k}.dat", pulled[1][k] * scale)
            with (tmp_path / "list").open("a" if k != order[0] else "w") as file:
                print(f"{k}.dat", centre, np.resize(spring, 6)[k], more, file=file)
        return reweight(pulled[0], windows=tmp_path / "list", **{"temperature": 280} | options)

    return weighted


def severity(frames, code):
    return next((found.severity for found in frames.findings if found.code == code), None)


def distance(frames, first, second):
    ca_nm = np.concatenate(frames)
    return np.linalg.norm(ca_nm[:, first] - ca_nm[:, second], axis=1)


def test_sound_windows_are_confirmed_in_any_units(windows):
    frames = windows()
    assert severity(frames, "pairing") == severity(frames, "consistency") == "passed"
    in_kcal = windows(10 * CENTRES, SPRING / 418.4, (1, 10), bias_unit="kcal/mol")
    for other in in_kcal, windows(more="10 280", temperature=None):
        np.testing.assert_allclose(other.weights, frames.weights, rtol=1e-4)


@pytest.mark.parametrize(
    ("slip", "remedy"),
    [
        ({"spring": SPRING / 4.184}, "give --bias-unit kcal/mol"),
        ({"spring": SPRING / 2}, "double them$"),
        ({"spring": SPRING / 8.368}, "double them, and give --bias-unit kcal/mol"),
        ({"centres": CENTRES * [1, 1, 0.1, 1, 1, 1]}, "centre 0.14.*check their centres"),
        ({"centres": CENTRES * [1, 1, 10, 1, 1, 1]}, "centre 14.*check their centres"),
        ({"centres": CENTRES + 0.4}, "a line off"),
        ({"centres": CENTRES - 0.4}, "a line off"),
        ({"centres": CENTRES * 10}, "multiply the centres by 0.1"),
        ({"spring": SPRING * (np.arange(6) != 2)}, "centre 1.4 has the spring 0.*about 60"),
        ({"spring": SPRING * (np.arange(6) != 5)}, "centre 2.6 has the spring 0"),
        ({"scale": (50, 1)}, "step numbers"),
        ({"order": (0, 1, 3, 2, 4, 5)}, "3.dat follows the motions of .*run3"),
        ({"more": "10 300"}, "no frame is of the temperature 280"),
    ],
)
def test_a_slip_with_windows_is_named(windows, slip, remedy):
    with pytest.raises(InputError, match=remedy):
        windows(**slip)


@pytest.mark.parametrize(("window", "slip"), [(1, 0.1), (2, 0.1), (2, -0.1), (3, -0.1)])
def test_a_centre_that_is_off_by_half_a_width_is_doubted(windows, window, slip):
    frames = windows(CENTRES + slip * (np.arange(6) == window), bias_unit="kJ/mol")
    [found] = [one for one in frames.findings if one.code == "consistency"]
    assert found.severity == "warning" and f"run{window}.xtc" in found.values["pair"]


def test_windows_take_their_second_column_as_wham_does(pulled, windows, tmp_path):
    expected, given = windows().weights, {"windows": tmp_path / "list", "temperature": 280}
    for k, rows in enumerate(pulled[1]):
        np.savetxt(path := tmp_path / f"{k}.dat", np.c_[rows, rows[:, 0]])
        path.write_text(f"{path.read_text()}5002.0 0.5")  # The run is still going.
    np.testing.assert_allclose(reweight(pulled[0], **given).weights, expected)
    for k, (times, values) in enumerate(rows.T for rows in pulled[1]):
        np.savetxt(tmp_path / f"{k}.dat", np.c_[times, 0 * times + CENTRES[k] + 0.01, values])
    with pytest.raises(InputError, match="second column"):
        reweight(pulled[0], **given)


def test_the_values_of_another_run_give_no_population(pulled, windows, tmp_path):
    windows()
    for k, (times, values) in enumerate(rows.T for rows in pulled[1]):
        np.savetxt(tmp_path / f"{k}.dat", np.c_[times, values[::-1]])
    frames = reweight(pulled[0], windows=tmp_path / "list", temperature=280)
    folding = study_ensembles(frames, Ends()).folding
    assert folding.population is None and folding.cause.code == "unrelated-bias"


def test_temperatures_may_not_contradict_the_log(gromacs, runs):
    frames = runs(*(f"exchange/run{k}.xtc" for k in range(4)))
    with pytest.raises(InputError, match="leave out --temperatures"):
        reweight(frames, exchange=gromacs / "exchange/md.log", temperatures="290,310,332,356")


@pytest.mark.parametrize(
    ("order", "slip"),
    [("1023", "run1.xtc and .*run0.xtc are out of order"), ("0312", "order;"), ("3210", "reverse")],
)
def test_the_swaps_show_the_order_of_the_files_without_energies(gromacs, runs, order, slip):
    log = gromacs / "exchange/md.log"
    assert (
        reweight(runs(*(f"exchange/run{k}.xtc" for k in "0123")), exchange=log).temperature == 280
    )
    with pytest.raises(InputError, match=slip):
        reweight(runs(*(f"exchange/run{k}.xtc" for k in order)), exchange=log)


def test_a_plain_run_may_list_a_centre():
    """On a flat landscape it covers all windows, or starts at that centre and drifts away."""
    random, centres = np.random.default_rng(0), np.linspace(1, 2, 5)[:, None]
    for _ in range(10):
        for plain in random.uniform(0, 3, 300), 1.5 + random.normal(0, 0.03, 300).cumsum():
            values = random.normal(centres, SPRING**-0.5, (5, 300))
            values[2], springs = plain, SPRING * (centres != 1.5)
            listed = Restraints(
                variables=values.reshape(-1, 1),
                centres=centres,
                springs=springs,
                periods=np.zeros(1),
            )
            check_plain_runs(listed, np.arange(5).repeat(300), 1)


def test_forces_are_no_positions(gromacs, pulled, tmp_path):
    lines = (f"{gromacs}/windows/pullf{k}.xvg {at} {SPRING}\n" for k, at in enumerate(CENTRES))
    (tmp_path / "list").write_text("".join(lines))
    with pytest.raises(InputError, match="pullx, not pullf"):
        reweight(pulled[0], windows=tmp_path / "list", temperature=280)


def test_colvars_files_serve_as_biases_and_as_variables(pulled, windows, tmp_path):
    paths = [tmp_path / f"{k}.colvars.traj" for k in range(6)]
    for path, rows, centre in zip(paths, pulled[1], CENTRES, strict=True):
        times, values = rows.T
        table = np.c_[50 * times, values, SPRING / 2 * (values - centre) ** 2, 0 * times + centre]
        np.savetxt(path, table, "%d %.8e %.8e %.8e", header="  step d E_harmonic1 x0_d")
    lines = (f"{path} {at} {SPRING}\n" for path, at in zip(paths, CENTRES, strict=True))
    (tmp_path / "colvars").write_text("".join(lines))
    for given in {"bias": paths}, {"windows": tmp_path / "colvars"}:
        frames = reweight(pulled[0], temperature=280, **given)
        np.testing.assert_allclose(frames.weights, windows().weights, rtol=1e-3)


def test_metadynamics(gromacs, runs, tmp_path):
    frames, path = runs("metadynamics/run.xtc"), gromacs / "metadynamics/COLVAR"
    times, q, _, bias, rbias, rct = np.loadtxt(path).T
    # At a step that adds a hill, PLUMED prints the new c(t) beside an rbias with the old one.
    for colvar, unit, v in (path, None, rbias), (path.with_suffix(".rct"), "kJ/mol", bias - rct):
        found = reweight(frames, bias=colvar, temperature=280, bias_unit=unit)
        np.testing.assert_allclose(found.log_weights, (v - v.max()) / KT, atol=1e-5)
        assert severity(found, "bias-unit") == (None if unit else "warning")

    def weighted(kept, times=times):
        columns = {"time": times[: len(q[kept])], "q": q[kept], "m_rbias": rbias[kept]}
        return reweight(frames, bias=save_colvar(tmp_path / "COLVAR", **columns), temperature=280)

    cut = weighted(np.s_[200:], times + 2000)
    np.testing.assert_allclose(cut.log_weights, (rbias - rbias[200:].max())[200:] / KT, atol=1e-5)
    assert cut.origins[0].first_frame == 200 and severity(cut, "pairing") == "passed"
    assert severity(weighted(np.s_[::-1]), "unrelated-bias") == "warning"
    with pytest.raises(InputError, match="frames apart"):
        weighted(np.roll(np.arange(len(q)), 700))
    with pytest.raises(InputError, match="give their logarithms"):
        reweight(frames, log_weights=np.exp((rbias - rbias.max()) / KT))


def test_an_exchange_in_lambda_is_not_pooled(gromacs, runs):
    frames = runs(*(f"exchange_lambda/run{k}.xtc" for k in range(4)))
    log = {"exchange": gromacs / "exchange_lambda/md.log"}
    energies = {"energies": [gromacs / f"exchange_lambda/run{k}.edr" for k in range(4)]}
    for given in log, log | energies, energies | {"temperatures": "280,300,322,346"}:
        with pytest.raises(InputError, match="unchanged replica alone"):
            reweight(frames, **given)


def test_periodic_windows(data):
    import pymbar

    folder, helix = data / "programs/angles", data / "trajectories/glu7/helix.pdb"
    frames = read([folder / f"a{k}.xtc" for k in range(12)], helix, top=helix)
    given = {"windows": folder / "windows.txt", "temperature": 300}
    with pytest.raises(InputError, match="--period 360"):
        reweight(frames, **given)
    angles = np.concatenate([np.loadtxt(folder / f"a{k}.xvg")[:, 1] for k in range(12)])
    gaps = (angles - np.arange(-180, 180, 30)[:, None] + 180) % 360 - 180
    expected = pymbar.MBAR(0.005 * gaps**2 / (BOLTZMANN["kJ/mol"] * 300), [400] * 12).f_k
    found = reweight(frames, period=360, **given)
    np.testing.assert_allclose(found.mixture.free_energies.value, expected, atol=1e-4)
    assert found.weights @ (angles < 0) == pytest.approx(0.39, abs=0.03)


def test_ambers_windows_count_steps_and_need_their_unit(amber, chignolin):
    frames = chignolin("windows/run0.nc", "windows/run1.nc")
    given = {"windows": amber / "windows/windows.txt", "temperature": 300}
    with pytest.raises(InputError, match="give --bias-unit"):
        reweight(frames, **given)
    found = reweight(frames, bias_unit="kcal/mol", **given)
    values = found.ensembles.restraints.variables[:, 0]
    np.testing.assert_allclose(values, 10 * distance(found, 0, 9), atol=1e-3)


@pytest.mark.parametrize("name", ["COLVAR", "COLVAR.fine"])
def test_amber_with_plumed_keeps_another_clock(amber, chignolin, name):
    found = reweight(chignolin("plumed/run.nc"), bias=amber / "plumed" / name, temperature=280)
    bias = 100 * (distance(found, 2, 6) - 0.6) ** 2
    np.testing.assert_allclose(found.log_weights, (bias - bias.max()) / KT, atol=1e-3)
    assert found.n_frames == 999


def test_ambers_exchange_from_its_log_or_its_trajectories(amber, chignolin):
    frames = chignolin("exchange/mdcrd.000", "exchange/mdcrd.001")
    lines = [(amber / f"exchange/mdout.00{k}").read_text().splitlines() for k in (0, 1)]
    expected = [float(line.split()[2]) for own in lines for line in own if "TEMP0  =" in line]
    for given in {}, {"exchange": amber / "exchange/rem.log"}:
        found = reweight(frames, temperature=300, **given)
        np.testing.assert_array_equal(found.weights > 0, np.equal(expected, 300))


def test_logs_whose_columns_overflow(amber, tmp_path):
    swaps = read_swaps(amber / "touching_columns.log", list("abcd"))
    assert swaps.rungs[:3].tolist() == [[1, 0, 3, 2], [1, 0, 3, 2], [0, 1, 3, 2]]
    header = (amber / "touching_columns.log").read_text().splitlines()[:4]
    numbers = (f"{k + 1:2}" if k < 99 else "**" for k in range(120))
    rows = [
        f"{number}     -1.00    300.00**********    300.00{300 + k:10.2f}      0.30      -1"
        for k, number in enumerate(numbers)
    ]
    (tmp_path / "rem.log").write_text("\n".join(header + rows + rows))
    assert read_swaps(tmp_path / "rem.log", ["a"] * 120).rungs.tolist() == [list(range(120))] * 2


@pytest.mark.parametrize(("n_frames", "memory"), [(15, 0), (200, 0), (200, 20), (200, 200)])
def test_sound_windows_are_not_refused(n_frames, memory):
    random = np.random.default_rng(1)
    outcomes = {Windows.drawn(random, n_frames, memory).outcome() for _ in range(10)}
    assert outcomes <= {"passed", "untested"}


def test_a_gross_slip_shows_even_in_runs_that_never_relax():
    windows = Windows.drawn(np.random.default_rng(1), 200, 200)
    windows.centres[2] += 10
    assert windows.outcome() == "refused"


def test_rugged_windows_give_a_result_or_name_their_gap():
    random, n_solved = np.random.default_rng(2), 0
    for _ in range(12):
        ensembles = Windows.drawn(random, 100, ruggedness=10).ensembles()
        try:
            found = ensembles.combined()
        except DataError as error:
            assert "between them" in str(error)
            continue
        # MBAR's equations: each ensemble's weights add up to 1.
        logs = found.free_energies.value[:, None] - ensembles.potentials(slice(None))
        shares = softmax(logs, axis=0).sum(axis=1)
        np.testing.assert_allclose(shares, 100, rtol=1e-3)
        n_solved += 1
    assert n_solved
