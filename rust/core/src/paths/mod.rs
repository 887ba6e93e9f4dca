//! Graph-driven sampling: folding paths as sequences of contact maps.

pub mod anneal;
