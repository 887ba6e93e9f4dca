"""The measured rates and mutants of ../shared/data/experiment, and how to be judged on them."""

from functools import cache

import numpy as np

import foldhop
from timing import DATA

FOLDER = DATA / "experiment"
RATES, MUTANTS = (
    np.genfromtxt(FOLDER / name, None, None, "\t", names=True, encoding="utf-8")
    for name in ("rates.tsv", "phi.tsv")
)
_FAMILIES = {
    "SH3-like": "1AVZ 1SRL 2VWF 1C8C 1JO8 1PNJ",
    "ACBP": "1NTI 1ST7",
    "ubiquitin-like": "1PGB 2PTL 1UBQ 1RFA 2KDI 1PGB_41",
    "ferredoxin-like": "1APS 1O6X 1N88 1FHT 1RIS 2VH7 1GXT 2BJD",
    "PSBD": "1W4E 2WXC",
    "spectrin": "1CUN_7 1CUN_113 1U4Q",
    "homeodomain-like": "1IDY 1ENH",
    "RNase H": "1IO2 2RN2",
    "ankyrin": "1NFI 2A5E 1BD8",
    "WW": "1E0L 1E0M 1K9Q 1PIN",
    "trefoil": "1HCD 1RG8 1I1B",
    "PDZ": "1TP3 2X7Z",
    "globin": "1A6N 1DWR",
    "flavodoxin-like": "1FTG 3F6R 3CHY",
    "lactamase": "3BLM 4BLM",
    "FABP": "1OPA 1IFC 2FS6 5L8I",
    "GroEL": "1AON 1JON",
    "lysozyme-like": "1HEL 1HMK",
}
"""Model-labelled, by fold. Every other protein is a family of its own."""


@cache
def structure_of(name):
    return foldhop.load_structure(FOLDER / f"structures/{name}.pdb")


def families(names):
    known = {name: family for family, members in _FAMILIES.items() for name in members.split()}
    return np.array([known.get(name, name) for name in names])


def family_error(values, groups):
    """The standard error of the mean of ``values``, where a family counts as one draw."""
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], values - values.mean())
    return np.sqrt((sums**2).sum() * len(sums) / max(len(sums) - 1, 1)) / len(values)


def mean_miss(predicted, measured):
    return np.abs(predicted - measured).mean()


def held_out(candidates, measured, groups, loss=mean_miss, among=None):
    """Predictions for each family by the candidate that does best, in turn held out, on the rest.

    A candidate takes a mask of the rows that it may learn from, and predicts all rows.
    """
    among = np.ones(len(groups), bool) if among is None else among
    predicted = np.full(len(groups), np.nan)
    for group in np.unique(groups[among]):
        train, best = among & (groups != group), candidates[0]
        if len(candidates) > 1:
            inner = (held_out([one], measured, groups, loss, train)[train] for one in candidates)
            best = candidates[np.argmin([loss(one, measured[train]) for one in inner])]
        predicted[groups == group] = best(train)[groups == group]
    return predicted


def within_proteins(predicted, mutants, column):
    """The proteins of the rows ``mutants``, and Pearson's r with ``column`` within each."""
    names = np.unique(mutants["id"])
    masks = (mutants["id"] == name for name in names)
    return names, np.array(
        [np.corrcoef(predicted[own], mutants[column][own])[0, 1] for own in masks]
    )
