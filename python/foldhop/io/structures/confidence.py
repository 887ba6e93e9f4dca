"""Telling the pLDDT of a predicted model from the other values that share its column."""

from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from foldhop._base.arrays import Floats
from foldhop.findings import Finding, Wording
from foldhop.io.structures.chains import Chain

MIN_PLDDT = 70.0
_VERY_LOW = 50.0
"""A column that is mostly below this, and does not favour the core, is taken for B-factors."""
_NEIGHBOURHOOD_NM = 1.0
_SIGNIFICANT = 3.0
"""Standard errors of a correlation."""
_ROUGH = 8.0
"""The mean step between neighbours. It is about 2 for pLDDT, and 30 for sequence probabilities."""

_UNCLEAR = Wording(
    "unclear-plddt",
    "the B-factors of {file} may be pLDDT, and {count} of them are under {least:g}; every residue "
    "keeps its contacts, so if this is a predicted model, add --min-plddt {least:g}, and if it is "
    "not, --min-plddt 0",
)
_UNUSED = Wording("no-plddt", "the B-factors of {file} are not pLDDT, so --min-plddt has no effect")


def find_doubted(chains: list[Chain], min_plddt: float | None) -> tuple[set[int], list[Finding]]:
    """The Cα atoms of low pLDDT. Where the values leave a doubt, a given limit decides."""
    system, indices = chains[0].system, np.concatenate([chain.ca_indices for chain in chains])
    values = np.zeros(len(indices)) if system.b_factors is None else system.b_factors[indices]
    values = values * (100 if values.max() <= 1 else 1)
    low = set(indices[values < (MIN_PLDDT if min_plddt is None else min_plddt)].tolist())
    verdict = _is_plddt(chains, values) if low else "yes"
    if verdict == "no":
        return set(), [_UNUSED(file=system.name)] * bool(min_plddt)
    if verdict == "perhaps" and min_plddt is None:
        return set(), [_UNCLEAR(file=system.name, count=len(low), least=MIN_PLDDT)]
    return low, []


def _is_plddt(chains: list[Chain], values: Floats) -> Literal["yes", "perhaps", "no"]:
    """Many predictors write no header, so the values must behave as pLDDT does.

    It is smooth along the chain, as the probabilities of sequence design are not, and it falls
    towards the surface, where B-factors rise.
    """
    origin = chains[0].system.header.origin
    if origin == "experiment" or not 0 < values.min() < values.max() <= 100:
        return "no"
    burial, is_high = _rise_with_burial(chains, values), np.median(values) > MIN_PLDDT
    if burial < -_SIGNIFICANT and not (is_high and origin):
        return "no"
    if np.abs(np.diff(values)).mean() > _ROUGH:
        return "perhaps" if origin else "no"
    # A small protein has too little core for that test. Refined B-factors differ within a residue.
    is_borne_out = burial > _SIGNIFICANT or (burial > 0 and is_high and _is_by_residue(chains))
    # Files of Cα atoms alone often carry a result there, such as φ, which rises in the core too.
    has_backbone = any("N" in residue.atoms for residue in chains[0].residues)
    if origin or (is_borne_out and has_backbone and values.max() > MIN_PLDDT):
        return "yes"
    return "perhaps" if is_borne_out or np.median(values) > _VERY_LOW else "no"


def _rise_with_burial(chains: list[Chain], values: Floats) -> float:
    """The correlation with the number of neighbours, in standard errors."""
    ca_nm = np.vstack([chain.xyz_nm[chain.ca_indices] for chain in chains])
    neighbours = KDTree(ca_nm).query_ball_point(ca_nm, _NEIGHBOURHOOD_NM, return_length=True)
    if np.ptp(neighbours) == 0:
        return 0.0
    return np.corrcoef(values, neighbours)[0, 1] * np.sqrt(len(values) - 1)


def _is_by_residue(chains: list[Chain]) -> bool:
    b_factors = chains[0].system.b_factors
    assert b_factors is not None
    atoms = (list(r.heavy_atoms.values()) for chain in chains for r in chain.residues)
    return not any(np.ptp(b_factors[own]) for own in atoms)
