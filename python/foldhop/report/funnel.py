"""The report of ``foldhop funnel``, with figures 2 to 4 of doi:10.1021/acs.jcim.6c01905."""

from functools import partial

import matplotlib.figure
import numpy as np
from matplotlib.ticker import MaxNLocator

from foldhop.findings import caveats
from foldhop.funnel import FunnelStudy
from foldhop.funnel.landscape import BETA, FRAME_TIME, FRICTION, TIME_STEP
from foldhop.funnel.study import CLOCK, LAG, N_MODES, SPACING
from foldhop.plots import funnel as plots
from foldhop.report.blocks import Facts, Figure, Note, Report, Section, Table
from foldhop.report.settings import settings_section

_NAMES = {"grid": "full grid", "gds": "GDS", "random": "random control"}


def funnel_report(study: FunnelStudy) -> Report:
    """The comparison of the three bases, then the landscape, the sampling and the modes."""
    return Report(
        "The rugged funnel",
        f"landscape {study.seed} · {study.n_paths:,} paths · {study.n_runs:,} Langevin runs",
        [
            _result(study),
            Section("Landscape", [_landscape_figure(study)]),
            Section("Runs, paths and centres", [_sampling_figure(study)]),
            Section("Slow modes", [_modes_figure(study)]),
            settings_section(_settings(study), "funnel-settings"),
        ],
    )


def headline(study: FunnelStudy) -> dict[str, str]:
    """The labelled numbers that head the report and the terminal's output."""
    return {
        "connected paths": f"{study.connected_fraction:.1%}",
        "GDS centres": f"{len(study.gds.centres)} (grid: {len(study.grid.centres)})",
        "eigenvalue gap, GDS": f"{study.eigenvalue_gap(study.gds):.4f}",
        "eigenvalue gap, random": f"{study.eigenvalue_gap(study.random):.4f}",
        "least mode correlation": f"{np.abs(study.gds.correlations).min():.4f}",
    }


def _result(study: FunnelStudy) -> Section:
    modes = range(1, N_MODES + 1)
    table = Table(
        "funnel-eigenvalues",
        f"The three slowest modes at a lag of {LAG}. The gap is the largest difference from the "
        "grid's eigenvalues, and r is the correlation with the grid's mode at equilibrium.",
        ["basis", "centres", *(f"λ{n}" for n in modes), "gap", *(f"r{n}" for n in modes)],
        [
            [
                _NAMES[name],
                len(fit.centres),
                *fit.model.eigenvalues,
                study.eigenvalue_gap(fit),
                *np.abs(fit.correlations),
            ]
            for name, fit in study.fits.items()
        ],
    )
    question = (
        "Graph-driven sampling (GDS) places Gaussian basis functions along paths into the funnel, "
        "without any dynamics. They are compared with a grid that covers the whole plane, and with "
        "as many centres placed at random. All three are fitted to the same runs."
    )
    return Section(
        "Result",
        [question, Facts(headline(study)), *map(Note, caveats(study.findings, CLOCK)), table],
    )


def _landscape_figure(study: FunnelStudy) -> Figure:
    def draw(figure: matplotlib.figure.Figure) -> None:
        left, right = figure.subplots(1, 2)
        figure.colorbar(plots.plot_potential(left, study.landscape), label="energy")
        figure.colorbar(plots.plot_boltzmann(right, study.landscape, BETA), label="density")
        left.set_title("A  potential")
        right.set_title(f"B  Boltzmann distribution, β = {BETA}")

    return Figure("funnel-landscape", "The landscape, as in the paper's figure 2.", draw)


def _sampling_figure(study: FunnelStudy) -> Figure:
    lines, centres = plots.plot_lines, plots.plot_centres
    panels = {
        f"A  {len(study.runs)} Langevin runs": partial(lines, lines=study.runs, width=0.15),
        f"B  {len(study.paths)} GDS paths": partial(lines, lines=study.paths.points, width=1),
    }
    for letter, (name, fit) in zip("CDE", study.fits.items(), strict=True):
        title = f"{letter}  {_NAMES[name]}: {len(fit.centres)} centres"
        panels[title] = partial(centres, centres=fit.centres)

    def draw(figure: matplotlib.figure.Figure) -> None:
        axes = figure.subplot_mosaic(".AABB.;CCDDEE")
        for title, plot in panels.items():
            plot(axes[title[0]], study.landscape)
            axes[title[0]].set_title(title)

    caption = (
        "As in the paper's figure 3, with the control added. The paths are those that climb least, "
        "and darker grey is higher energy. Circles have a radius of 1."
    )
    return Figure("funnel-sampling", caption, draw, (9.0, 6.4))


def _modes_figure(study: FunnelStudy) -> Figure:
    limits = np.abs(study.grid.modes(study.runs.reshape(-1, 2))).max(axis=0)

    def draw(figure: matplotlib.figure.Figure) -> None:
        rows = figure.subplots(2, N_MODES)
        for mode, column in enumerate(rows.T):
            for ax, letter, name in zip(column, "AB", ("grid", "gds"), strict=True):
                fit = study.fits[name]
                contours = plots.plot_mode(ax, fit, mode, limits[mode])
                eigenvalue = fit.model.eigenvalues[mode]
                ax.set_title(f"{letter}{mode + 1}  {_NAMES[name]}, λ = {eigenvalue:.3f}")
            figure.colorbar(contours, ax=column, location="bottom", ticks=MaxNLocator(5))

    caption = (
        "The three slowest modes, as in the paper's figure 4. Near the corners, which runs hardly "
        "visit, the data does not fix them."
    )
    return Figure("funnel-modes", caption, draw, (9.0, 7.2))


def _settings(study: FunnelStudy) -> dict[str, object]:
    return {
        "seed": study.seed,
        "objective of the paths": study.preset,
        "β": BETA,
        "friction": FRICTION,
        "time step": TIME_STEP,
        "time between frames": FRAME_TIME,
        "lag": LAG,
        "least distance between GDS centres": SPACING,
        "width of the Gaussians": study.grid.width,
    }
