//! Langevin dynamics of a structure-based model.
