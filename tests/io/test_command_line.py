"""Bad input reaches the user of the command as one line."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("extended.pdb run.xtc", "no contact"),
        ("helix.pdb run.xtc --stirde 2", "--stride"),
        ("helix.pdb run.xtc --lag 10", "has no unit"),
        ("helix.pdb ../ci2/run.dcd", "with --top"),
    ],
)
def test_one_line_and_a_failure(data, tmp_path, arguments, message):
    command = [sys.executable, "-m", "foldhop", "run", *arguments.split(), "-o", tmp_path / "out"]
    done = subprocess.run(command, cwd=data / "trajectories/glu7", capture_output=True, text=True)
    assert done.returncode != 0
    (line,) = done.stderr.splitlines()
    assert message in line
