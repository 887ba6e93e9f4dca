"""The section on the slow modes."""

from functools import partial

import matplotlib.figure
import numpy as np

from foldhop.mechanism import MarkovStateModel, Mechanism
from foldhop.mechanism.landscape import Landscape
from foldhop.plots import landscape as plots
from foldhop.report.blocks import Block, Figure, Section
from foldhop.report.numbers import duration
from foldhop.times import Clock


def landscape_section(mechanism: Mechanism, clock: Clock) -> Section:
    landscape, n_modes = mechanism.landscape, len(mechanism.landscape.edges)
    weighting = (
        "Frames are weighted to equilibrium by the Markov model."
        if landscape.reweighted
        else "Frames count as they were sampled: these are not equilibrium free energies."
    )
    blocks: list[Block] = [
        "The modes are the slowest coordinates of the Koopman model, scaled to unit variance. "
        "Q is the fraction of native contacts.",
        Figure(
            "free_energy",
            "Free energy along each mode (diagonal) and over each pair (below), and a sample of "
            f"frames by state (above). {weighting}",
            lambda figure: plots.plot_free_energy_grid(
                figure.subplots(n_modes, n_modes, squeeze=False), mechanism
            ),
            (1.5 + 2.5 * n_modes, 0.6 + 2.2 * n_modes),
        ),
        Figure(
            "modes_and_q",
            "The free energy along Q, with any Q cores shaded, and Q against each mode with their "
            "correlation r. A mode with r near 0 describes a motion that Q cannot see.",
            partial(_draw_q, mechanism),
            (9, 2.6),
        ),
    ]
    if mechanism.msm and len(mechanism.msm.timescales):
        blocks.append(
            Figure(
                "eigenvectors",
                "Frames coloured by the slowest eigenvectors of the Markov model, with their "
                "timescales. Each process moves population between its red and its blue frames.",
                partial(_draw_eigenvectors, landscape, mechanism.msm, clock),
                (9, 2.8),
            )
        )
    return Section("Landscape", blocks)


def _draw_q(mechanism: Mechanism, figure: matplotlib.figure.Figure) -> None:
    correlations = mechanism.landscape.q_correlations
    profile, *axes = figure.subplots(1, 1 + len(correlations))
    plots.plot_q_profile(profile, mechanism)
    for mode, ax in enumerate(axes):
        plots.plot_frames_by_state(ax, mechanism, mode, None)
        ax.set_title(f"r = {correlations[mode]:z.2f}" if np.isfinite(correlations[mode]) else "")


def _draw_eigenvectors(
    landscape: Landscape, msm: MarkovStateModel, clock: Clock, figure: matplotlib.figure.Figure
) -> None:
    axes = figure.subplots(1, min(len(msm.timescales), 3), squeeze=False)[0]
    for mode, ax in enumerate(axes):
        figure.colorbar(plots.plot_eigenvector(ax, landscape, msm.eigenvectors[:, mode]))
        timescale = msm.timescales[mode]
        time = duration(clock, timescale) if timescale >= msm.lagtime else "faster than the lag"
        ax.set_title(f"{mode + 1}: {time}")
