"""What every benchmark shares: the data folder, timers and a table."""

import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of ``work`` in seconds, which other load disturbs least."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_command(arguments: Sequence[object]) -> tuple[float, int]:
    """The wall time of a command, and the peak resident bytes of all its processes together."""
    import psutil

    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit("the command failed")
    return time.perf_counter() - start, peak


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:,.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
