"""A directory gives what a fresh one would, whatever has happened in it before."""

import errno
import json
import shutil
import subprocess
import sys

import mdtraj
import numpy as np
import pytest

import foldhop
from foldhop.errors import InputError, StoreError
from foldhop.io import open_trajectories, read_ca
from foldhop.store import RunDirectory, cache, directory, manifest
from foldhop.workflow import load_frames
from foldhop.workflow.settings import Settings
from jobs import command, outputs, quietly

pytestmark = pytest.mark.usefixtures("hurried")

OUTPUTS = ["run-outputs"]
MECHANISM = ["mechanism", *OUTPUTS]
FIT = ["koopman", "coordinates", "mechanism", *OUTPUTS]
FRAMES = ["fitted-basis", *FIT]
WATCHED = {"decoding", "paths", "basis", "baseline", *FRAMES}


def watched(stages):
    return [name for name in stages if name in WATCHED]


@pytest.fixture(scope="module")
def finished(glu7, hurried, tmp_path_factory):
    return glu7(tmp_path_factory.mktemp("finished")).directory


@pytest.fixture
def used(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "used")


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({}, OUTPUTS),
        ({"lag": "20frames"}, OUTPUTS),
        ({"n_states": 3}, MECHANISM),
        ({"threshold": "20ns"}, MECHANISM),
        ({"compare_distances": True}, ["baseline", *OUTPUTS]),
        ({"lag": "4ns"}, FIT),
        ({"dt": "1ns", "lag": "20ns"}, FRAMES),
        ({"stride": 5}, ["decoding", *FRAMES]),
        ({"metric": "sch"}, ["basis", "fitted-basis", *FIT]),
        ({"with_distances": True}, ["basis", "fitted-basis", *FIT]),
        ({"n_functions": 8}, ["basis", "fitted-basis", *FIT]),
        ({"seed": 1}, ["paths", "basis", "fitted-basis", *FIT]),
    ],
    ids=str,
)
def test_a_change_redoes_what_it_touches_and_no_more(glu7, used, stages_done, change, redone):
    glu7(used, **change)
    assert watched(stages_done) == redone


def test_a_file_changed_in_place_gives_the_result_of_a_fresh_directory(glu7, data, tmp_path):
    folder, file = data / "trajectories/glu7", tmp_path / "run.xtc"
    frames = mdtraj.load(folder / "run.xtc", top=folder / "helix.pdb")
    frames[:4000].save(file)
    before = glu7(tmp_path / "used", trajectories=file, n_states=3)
    frames[4000:8000].save(file)
    after = glu7(tmp_path / "used", trajectories=file)
    assert outputs(after.directory) == outputs(glu7(tmp_path / "new", trajectories=file).directory)
    assert before.koopman.timescales[0] != after.koopman.timescales[0]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"lag": "10"}, "has no unit"),
        ({"lag": "9us"}, "use a shorter lag"),
        ({"stride": 3, "lag": "5ns"}, "5ns"),
        ({"metric": "rmsd"}, "no metric 'rmsd'"),
        ({"threshold": "1reduced"}, "cannot convert"),
        ({"n_states": 99}, "number of states"),
        ({"n_paths": 10**9}, "past the limit"),
        ({"preset": "quick"}, "no preset 'quick'"),
        ({"trajectories": []}, "no trajectories"),
    ],
    ids=str,
)
def test_a_mistake_costs_no_earlier_result(glu7, used, finished, mistake, message):
    for output in used, used / "new/deeper":
        with pytest.raises(InputError, match=message):
            glu7(output, **mistake)
    assert outputs(used) == outputs(finished)
    assert load_frames(used).n_frames == foldhop.load(used).summary["data"]["n_frames"]
    assert not (used / "new").exists()


def test_the_kept_frames_are_as_read_ca_gives_them(glu7, data, tmp_path):
    folder = data / "trajectories/glu7"
    file = shutil.copyfile(folder / "run.xtc", tmp_path / "run.xtc")
    for _ in range(2):  # The same frames then come from another entry of the cache.
        file.touch()
        glu7(tmp_path / "out", trajectories=file)
    kept = load_frames(tmp_path / "out")
    read = read_ca(open_trajectories(file, folder / "helix.pdb", stride=4))
    assert type(kept) is type(read)
    np.testing.assert_array_equal(kept.ca_nm, read.ca_nm)
    for name in "frame_time", "time_unit", "stride", "origins", "digest", "start_times":
        assert getattr(kept, name) == getattr(read, name)
    assert (kept.lag_frames("10ns"), kept.structure.labels) == (5, read.structure.labels)


def test_a_run_goes_on_from_the_paths_and_keeps_their_report(glu7, data, tmp_path, stages_done):
    native = data / "trajectories/glu7/helix.pdb"
    paths = quietly(foldhop.explore_paths, native, output=tmp_path, n_paths=6, seed=3, metric="sch")
    page = (tmp_path / "report.html").read_bytes()
    stages_done.clear()
    run = glu7(tmp_path, n_paths=None)
    assert watched(stages_done) == ["decoding", *FRAMES]
    assert (len(run.paths), run.summary["seed"], run.basis.metric) == (6, 3, "sch")
    assert run.routes.kept.tolist() == paths.routes.kept.tolist()
    assert (tmp_path / "report-paths.html").read_bytes() == page

    before = outputs(tmp_path)
    shutil.rmtree(tmp_path / "tables")
    (tmp_path / "report.html").unlink()
    assert command("report", tmp_path).exit_code == 0
    assert outputs(tmp_path) == before


def test_the_settings_of_the_paths_outlast_a_run_that_replaces_them(glu7, data, tmp_path):
    """Or a killed run, started again, would fall back on the defaults."""
    native = data / "trajectories/glu7/helix.pdb"
    quietly(foldhop.explore_paths, native, output=tmp_path, n_paths=2, metric="hamming")
    for _ in range(2):
        run = glu7(tmp_path, n_paths=3)
        assert (len(run.paths), run.basis.metric, run.routes) == (3, "hamming", None)
    assert not (tmp_path / "routes").exists()


def test_whatever_a_kill_leaves_leads_to_the_same_result(glu7, finished, tmp_path, monkeypatch):
    """A copy of the directory in the middle of a write is what a kill would leave of it."""
    victim, moments = tmp_path / "victim", []
    glu7(victim, lag="4ns", n_paths=2, stride=8)

    def copy_and_flush(path, flush=manifest.flush):
        moments.append(path)
        if len(moments) % 11 == 1:
            shutil.copytree(victim, tmp_path / f"killed-{len(moments):04}")
        flush(path)

    with monkeypatch.context() as patch:
        for module in ("store.manifest", "store.directory", "store.cache"):
            patch.setattr(f"foldhop.{module}.flush", copy_and_flush)
        glu7(victim)
    left = sorted(tmp_path.glob("killed-*"))
    assert len(left) > 5
    for killed in left[:: len(left) // 5]:
        assert outputs(glu7(killed).directory) == outputs(finished), killed.name


def test_a_second_process_is_refused_until_the_first_is_killed(glu7, finished, used):
    script = """
import sys
from foldhop.io import open_trajectories, read_ca
from foldhop.store import RunDirectory
with RunDirectory.locked(sys.argv[1]) as directory:
    directory.begin("koopman", "other", after=["fitted-basis"])
    with directory.writing("koopman", "report.html") as draft:
        draft.write_text("half")
        print(flush=True)
        input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, used], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(StoreError, match="another foldhop is working"):
            glu7(used)
        first.kill()
    assert foldhop.load(used).summary == foldhop.load(finished).summary
    assert outputs(glu7(used).directory) == outputs(finished)


def test_the_same_command_goes_on_after_each_full_disk(glu7, finished, tmp_path, monkeypatch):
    def fill(path, flush=manifest.flush):
        if path.name in unwritten:
            unwritten.remove(path.name)
            path.write_bytes(path.read_bytes()[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        flush(path)

    unwritten = {"manifest.draft", "arrays.npz", "report.html", "states.csv", "summary.json"}
    for module in manifest, directory, cache:
        monkeypatch.setattr(module, "flush", fill)
    for _ in range(len(unwritten)):
        with pytest.raises(StoreError, match="No space left on device; free some space"):
            glu7(tmp_path)
        assert outputs(tmp_path).items() <= outputs(finished).items()
    assert outputs(glu7(tmp_path).directory) == outputs(finished)


def test_a_real_refusal_to_write_the_frames_is_named(glu7, finished, tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(StoreError, match="free some space"):
            glu7(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outputs(glu7(tmp_path).directory) == outputs(finished)


def test_damaged_frames_are_read_again_and_never_analysed(glu7, tmp_path, stages_done):
    expected = outputs(glu7(tmp_path).directory)
    frames, run = load_frames(tmp_path), foldhop.load(tmp_path)
    modes = run.koopman.transform(run.basis.transform(np.asarray(frames[0])))
    np.testing.assert_allclose(modes[:, 0], run.coordinates[0][:, 0], atol=1e-3)
    assert (frames.clock, frames.origins) == (run.clock, run.provenance.origins)

    (file,) = tmp_path.glob("foldhop-store/frames/*/ca")
    np.memmap(file)[: file.stat().st_size // 4] = 0
    with pytest.raises(StoreError, match="gone or damaged"):
        load_frames(tmp_path)
    stages_done.clear()
    assert outputs(glu7(tmp_path).directory) == expected
    assert watched(stages_done) == ["decoding", *OUTPUTS]


def test_the_users_files_survive(glu7, used):
    (used / "states/mine.pdb").write_text("mine")
    (used / "tables/states.csv").write_text("edited")
    glu7(used, n_states=2)
    assert (used / "states/mine.pdb").read_text() == "mine"
    assert (used / "tables/states.csv.edited").read_text() == "edited"
    assert len(list((used / "states").glob("[A-Z]*.pdb"))) == 2


def test_a_users_file_in_the_way_is_named_and_kept(glu7, finished, tmp_path, stages_done):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/states.csv").write_text("mine")
    with pytest.raises(StoreError, match=r"states\.csv was not written by foldhop; move it"):
        glu7(tmp_path)
    (tmp_path / "tables/states.csv").rename(tmp_path / "mine.csv")
    stages_done.clear()
    assert outputs(glu7(tmp_path).directory) == outputs(finished) | {"mine.csv": b"mine"}
    assert watched(stages_done) == OUTPUTS


def test_loading_refuses_a_directory_that_changes_meanwhile(used, monkeypatch):
    def load_then_change(store, name, kind, load=RunDirectory.load):
        result = load(store, name, kind)
        if name == "paths":
            with RunDirectory.locked(used) as other:
                other.discard("koopman")
        return result

    assert foldhop.load(used).summary == json.loads((used / "summary.json").read_text())
    monkeypatch.setattr(RunDirectory, "load", load_then_change)
    with pytest.raises(StoreError, match="another foldhop is working"):
        foldhop.load(used)


def test_paths_after_a_run_keep_its_paths_and_so_its_results(glu7, data, tmp_path):
    run = glu7(tmp_path, n_paths=None)
    assert len(run.paths) == 16
    after = quietly(foldhop.explore_paths, data / "trajectories/glu7/helix.pdb", output=tmp_path)
    assert len(after.paths) == 16
    assert after.routes
    assert after.summary["folding"] == run.summary["folding"]
    assert "path_routes" in glu7(tmp_path, n_paths=None).summary


@pytest.mark.parametrize(
    ("options", "n_paths"),
    [({}, 16), ({"n_paths": 100}, 100), ({"metric": "sch"}, 100), ({"preset": "paper"}, 100)],
    ids=str,
)
def test_the_command_in_the_report_asks_for_as_many_paths(options, n_paths):
    settings = Settings.of("run", options)
    words = iter(settings.arguments()[1:])
    names = {"--paths": "n_paths", "--metric": "metric", "--preset": "preset"}
    again = {
        names[flag]: int(word) if word.isdecimal() else word
        for flag, word in zip(words, words, strict=True)
    }
    assert settings.n_paths == n_paths
    assert Settings.of("run", again) == settings
