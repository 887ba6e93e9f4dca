//! The two-dimensional rugged funnel.
