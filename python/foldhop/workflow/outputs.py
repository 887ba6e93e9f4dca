"""What a command leaves for its user: ``summary.json``, the report and the files beside them."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from foldhop import _core, progress
from foldhop._base import parallel
from foldhop.errors import FoldhopWarning, StoreError, warn_all
from foldhop.report.outputs import Outputs
from foldhop.store import FORMAT, RunDirectory, codec
from foldhop.workflow.job import Job
from foldhop.workflow.settings import Settings

if TYPE_CHECKING:
    from distributed import Client

SUMMARY = "summary.json"
REPORT = "report.html"
_SUFFIX = "-outputs"


@dataclass(frozen=True)
class Workflow:
    """How the results of a command are shown and published."""

    name: str
    last: str
    """The stage that its outputs rest on, and go with."""
    outputs: Callable[[RunDirectory], Outputs]
    """From stored results alone."""
    see: str = REPORT
    """The output to look at first."""

    @contextmanager
    def job(
        self,
        output: str | PathLike[str],
        settings: Settings,
        threads: int | None = None,
        client: "Client | None" = None,
        *,
        create: bool = True,
        **given: object,
    ) -> Iterator[Job]:
        """Yield a job in the directory ``output``. Only if it succeeds is anything replaced."""
        with (
            holding_warnings(),
            parallel.using(threads, client),
            progress.job(),
            RunDirectory.locked(output, create=create) as directory,
        ):
            directory.check_free(SUMMARY, REPORT)
            yield Job(directory, settings, **given)
            out = self.write(directory)
        warn_all(out.warnings)

    def write(self, directory: RunDirectory, *, redraw: bool = False) -> Outputs:
        """Put new outputs in the place of the command's earlier ones.

        To ``redraw`` leaves a stored summary as it is, with the files that are not drawn again.
        """
        out, stage, page = self.outputs(directory), self.name + _SUFFIX, REPORT
        other = directory.owner(REPORT)
        if redraw and stage in directory:
            page = REPORT if other in (stage, None) else _page_of(stage)
        else:
            fields = codec.plain(
                out.summary, array=lambda a, _: a.tolist(), non_finite=lambda _: None
            )
            directory.discard(stage)
            directory.put(stage, {"n_residues": None, **fields}, after=[self.last])
            if out.report and other and (latest := directory.has(REPORT)):
                directory.write(other, _page_of(other), latest.read_bytes())
        for file, content in out.render().items():
            directory.write(stage, page if file == REPORT else file, content)
        joined = read_summary(directory)
        directory.begin("summary", after=[name + _SUFFIX for name in joined["commands"]])
        directory.write("summary", SUMMARY, json.dumps(joined, indent=2, allow_nan=False) + "\n")
        return out


def _page_of(stage: str) -> str:
    return f"report-{stage.removesuffix(_SUFFIX)}.html"


def holding_warnings() -> AbstractContextManager[object]:
    """Silence the stages. A command raises its summary's warnings instead, cached or not."""
    return warnings.catch_warnings(action="ignore", category=FoldhopWarning)


def published(directory: RunDirectory) -> list[str]:
    """The commands whose outputs the directory holds, oldest first."""
    names = (name for name in directory.stages if name.endswith(_SUFFIX) and name in directory)
    return [name.removesuffix(_SUFFIX) for name in names]


def read_summary(directory: RunDirectory) -> dict[str, Any]:
    """The commands' summaries, joined. One that contradicts a later one goes under ``earlier``."""
    commands = published(directory)
    if not commands:
        raise StoreError(f"{directory.path} is unfinished; run the same command again")
    joined: dict[str, Any] = {"format": FORMAT, "version": _core.VERSION, "commands": commands}
    remarks: dict[str, list[Any]] = {"warnings": [], "findings": []}
    for command in reversed(commands):
        part = directory.load(command + _SUFFIX, dict[str, Any])
        shared = part.keys() & joined.keys()
        if all(part[key] == joined[key] for key in shared):
            for key, items in remarks.items():
                items += [item for item in part.pop(key, ()) if item not in items]
            joined |= part
        else:
            joined.setdefault("earlier", {})[command] = part
    return joined | remarks
