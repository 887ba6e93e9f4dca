"""What every benchmark shares: the data folder, timers and a table."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def best_times(
    works: Sequence[Callable[[], object]],
    repeats: int,
    timer: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """The shortest time of each in seconds. They take turns, so other load hits all alike."""
    turns = [[timeit(work, timer=timer, number=1) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*turns, strict=True)]


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    return best_times([work], repeats)[0]


def run_command(arguments: Sequence[object]) -> tuple[float, int]:
    """The wall time of a command, and the peak resident bytes of all its processes together."""
    import psutil

    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL)
    with ThreadPoolExecutor() as pool:
        ended = pool.submit(lambda: (process.wait(), time.perf_counter()))
        while wait([ended], timeout=0.2).not_done:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                # Forks share their pages, which the proportional size counts once.
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
    status, end = ended.result()
    if status:
        raise SystemExit("the command failed")
    return end - start, peak


def run_job(
    arguments: Sequence[object], folder: Path | None = None
) -> tuple[dict, float, float, int]:
    """The summary, wall and CPU seconds and peak bytes of a command, into a new directory."""
    with TemporaryDirectory(dir=folder) as output:
        before = sum(os.times()[2:4])
        seconds, peak = run_command((*arguments, "-o", output))
        cpu = sum(os.times()[2:4]) - before
        return json.loads(Path(output, "summary.json").read_bytes()), seconds, cpu, peak


def crate_bench(name: str, *arguments: object) -> dict[str, float]:
    """The seconds, by name, that a benchmark of the crate prints."""
    line = ["cargo", "bench", "--quiet", "--package", "foldhop-core", "--bench", name, "--"]
    line += map(str, arguments)
    printed = subprocess.check_output(line, cwd=Path(__file__).parent, text=True)
    return {key: float(time) for key, time in (row.split("\t") for row in printed.splitlines())}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:,.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
