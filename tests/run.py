"""Install foldhop into .venv and run all tests, Rust and Python. Arguments go to pytest."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin") / "python"

if __name__ == "__main__":
    venv.create(ROOT / ".venv", with_pip=True)
    for command in (
        [PYTHON, "-m", "pip", "install", "--quiet", ".[test]"],
        ["cargo", "test", "--release", "--locked", "--package", "foldhop-core"],
        [PYTHON, "-m", "pytest", "--numprocesses=auto", "--dist=loadfile", *sys.argv[1:]],
    ):
        if status := subprocess.run(command, cwd=ROOT).returncode:
            sys.exit(status)
