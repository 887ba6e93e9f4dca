"""The ``foldhop`` command."""

import atexit
import gc
import io
import os
import sys
import warnings
from typing import Any, NoReturn

import click

from foldhop import _core
from foldhop.cli.commands import backmap, compare, funnel, network, paths, report, run, simulate
from foldhop.cli.export import frames
from foldhop.errors import FoldhopError

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


class _Program(click.Group):
    """Lists the commands in their order, and ends every failure with one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, *args: Any, **kwargs: Any) -> NoReturn:
        # Looking for cycles among the libraries' objects, also at exit, is much of a short job.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        _core.share_one_heap()
        # Or each of OpenBLAS's threads spins for a tenth of a second when it is loaded.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
        # pymbar loads JAX where it is installed, which would take most of a GPU from OpenMM.
        os.environ.setdefault("JAX_PLATFORMS", "cpu")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # A redirected one on Windows has no α or ō.
        try:
            with warnings.catch_warnings():
                # Commands print their result's own warnings; the libraries' are noise to a user.
                if not sys.warnoptions:
                    warnings.simplefilter("ignore")
                kwargs["standalone_mode"] = False
                sys.exit(super().main(*args, **kwargs))
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(error.exit_code)
        except click.ClickException as error:
            _fail(error.format_message(), error.exit_code)
        except click.Abort:
            _fail("interrupted; the same command will go on from the finished stages", _INTERRUPTED)
        except (FoldhopError, OSError) as error:
            _fail(str(error), 1)
        except MemoryError:
            _fail("out of memory; select fewer residues or frames, or use a larger machine", 1)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)


@click.group(
    cls=_Program,
    commands=[run, compare, frames, paths, simulate, backmap, network, funnel, report],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(_core.VERSION)
@click.pass_context
def main(context: click.Context) -> None:
    """Protein-folding mechanism and kinetics from contact maps."""
    from foldhop import progress

    context.with_resource(progress.show())
    # A line above the bars that counts seconds, so that no step between them looks like a hang.
    context.with_resource(progress.task("Working", None))
