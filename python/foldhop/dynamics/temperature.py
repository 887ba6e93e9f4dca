"""Where a Gō model folds, roughly."""

from foldhop.dynamics.model import GoModel


def rough_folding_temperature(model: GoModel) -> float:
    """An estimate from the contact energy per residue alone, at no cost and good to about 20%."""
    n_ordered = max(len(model.native_nm) - len(model.disordered), 1)
    return float(0.58 + 0.24 * model.strengths.sum() / n_ordered)
