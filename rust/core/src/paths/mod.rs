//! Folding paths by graph-driven sampling.
