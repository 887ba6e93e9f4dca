"""The mechanism against exact answers and against counting."""

import argparse
import sys
import warnings
from itertools import compress
from pathlib import Path

import numpy as np

import foldhop
from foldhop.dynamics import GoEngine, sample_adaptively
from foldhop.mechanism import analyse_mechanism, estimate_msm, measure_contacts, passage_times
from foldhop.numbers import with_error
from reference_runs import STEPS_PER_FRAME, count_transitions, reference_run
from timing import print_table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from systems import TRAPPED, analyse

DESIGNS = {"1 × 40,000": ("U", 40_000), "1,400 × 30": ("UUUAATF" * 200, 30)}
N_REPEATS = 50


def times(passage, stride=1):
    return (
        with_error(stride * passage.fold, stride * passage.fold_error),
        with_error(stride * passage.unfold, stride * passage.unfold_error),
    )


def constructed_row(design):
    """The chain T ⇌ U ⇌ I ⇌ F once as coordinates, and many times as states to test the errors."""
    starts, n_frames = DESIGNS[design]
    _, mechanism = analyse(TRAPPED.run(starts, n_frames))
    exact = TRAPPED.timescales[0], TRAPPED.passage_time("U", "F"), TRAPPED.passage_time("F", "U")
    scores = []
    for runs in np.split(TRAPPED.visit(starts * N_REPEATS, n_frames), N_REPEATS):
        msm = estimate_msm(list(runs), 5)
        found = passage_times(msm, list(runs), np.array([0.5, 0, 0.5, 1])[runs.ravel()], (0, 1))
        values = msm.timescales[0], found.fold, found.unfold
        errors = msm.timescale_errors[0], found.fold_error, found.unfold_error
        scores.append(np.abs(np.subtract(values, exact)) / errors)
    return (
        design,
        ", ".join(state.label for state in mechanism.states),
        *times(mechanism.folding.between_states),
        *(f"{np.mean(np.less(scores, sigmas)):.0%}" for sigmas in (1, 2)),
    )


def counted_share(q, element_q, cores):
    """The share of transition paths in which the first of two elements forms for good first."""
    core = np.select([q <= cores[0], q >= cores[1]], [0, 1], -1)
    halves = [(values[core == 0].mean() + values[core == 1].mean()) / 2 for values in element_q]
    missing = element_q <= np.reshape(halves, (2, 1, 1))
    firsts = np.zeros(2, int)
    for run, visited in enumerate(core):
        inside = np.flatnonzero(visited >= 0)
        for step in np.flatnonzero(np.diff(visited[inside])):
            path = missing[:, run, inside[step] : inside[step + 1] + 1]
            path = path if visited[inside[step]] == 0 else path[:, ::-1]
            formed_at = (path * np.arange(1, path.shape[1] + 1)).max(axis=1)
            firsts[formed_at.argmin()] += formed_at[0] != formed_at[1]
    return f"{firsts[0] / firsts.sum():.0%}"


def first_share(order, names):
    """Of the folding in which two elements form apart, the share in which the first one leads."""
    leads = np.zeros(2)
    for route in order.routes:
        steps = [[element.name for element in step] for step in order.steps(route)]
        at = [[name in step for step in steps].index(True) for name in names]
        leads[np.argmin(at)] += route.share * (at[0] != at[1])
    return f"{leads[0] / leads.sum():.0%}"


def depth_in_states(mechanism, modes):
    """(runs, frames): 0 in an unfolded core, 1 in a folded one, and ½ elsewhere."""
    microstates = mechanism.msm.microstates(mechanism.clustering.assign(modes))
    depth = np.full(len(microstates), 0.5)
    for state in mechanism.states:
        depth[np.isin(microstates, state.core)] = {"unfolded": 0, "folded": 1}.get(state.label, 0.5)
    return depth.reshape(len(modes), -1)


def protein_rows(name):
    """Long runs, then seeded short ones, beside counting in the long runs between the same ends."""
    reference = reference_run(name)
    structure, long_runs = reference.structure, list(reference.ca_nm)
    basis = foldhop.build_basis(foldhop.sample_paths(structure, n_paths=30))
    features = [basis.transform(run) for run in long_runs]
    contacts = measure_contacts(long_runs, structure)
    q = contacts.q.reshape(len(long_runs), -1)
    is_hairpin = [element.name.startswith("hairpin") for element in contacts.elements]
    hairpins = [element.name for element in compress(contacts.elements, is_hairpin)]
    hairpin_q = contacts.element_q[is_hairpin].reshape(-1, *q.shape)
    engine = GoEngine(
        model=reference.model,
        temperature=reference.temperature,
        steps_per_frame=reference.steps_per_frame,
    )
    sampling = sample_adaptively(engine, basis.intermediates_nm, basis.transform)
    for koopman, ca_nm, values, stride in (
        (foldhop.fit_koopman(features), long_runs, features, 1),
        (sampling.koopman, sampling.ca_nm, map(basis.transform, sampling.ca_nm), sampling.stride),
    ):
        mechanism = analyse_mechanism(
            koopman, list(map(koopman.transform, values)), ca_nm, structure
        )
        folding = mechanism.folding
        depth = depth_in_states(mechanism, [koopman.transform(run[::stride]) for run in features])
        for ends, passage, order_parameter, cores in (
            ("states", folding.between_states, depth, (0, 1)),
            ("Q", folding.between_q_cores, q[:, ::stride], folding.q_cores),
        ):
            counted, shares = count_transitions(order_parameter, cores), ["–", "–"]
            if len(hairpins) == 2:
                shares[0] = first_share(folding.order, hairpins) if ends == "states" else "–"
                shares[1] = counted_share(order_parameter, hairpin_q[..., ::stride], cores)
            fold, unfold = times(passage, stride)
            yield (
                name,
                f"{len(ca_nm):,} × {stride * np.mean([len(run) for run in ca_nm]):,.0f}",
                ends,
                *(fold, f"{stride * counted.mfpt_fold:.0f}"),
                *(unfold, f"{stride * counted.mfpt_unfold:.0f}"),
                *shares,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proteins", nargs="*", default=["ww"], help=", ".join(STEPS_PER_FRAME))
    proteins = parser.parse_args().proteins
    warnings.simplefilter("ignore", foldhop.FoldhopWarning)
    header = "runs × frames", "states", "folding (exact 500)", "unfolding (exact 500)"
    print_table((*header, "within 1 error", "within 2"), map(constructed_row, DESIGNS))
    header = "protein", "runs × frames", "ends", "folding", "counted", "unfolding", "counted"
    rows = (row for name in proteins for row in protein_rows(name))
    print_table((*header, "first hairpin leads", "counted"), rows)
