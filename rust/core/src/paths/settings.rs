//! What a caller chooses about paths.

/// A way to sample paths.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Preset {
    /// Sound chains, evenly spaced in SCH and Q, with as many maps as the limit on hops needs.
    Default,
    /// The objective and constants of doi 10.1021/acs.jcim.6c01905, which leave a gap in a path.
    Paper,
}

/// The settings of [`sample_paths`](super::sample_paths).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// The objective, the moves and the restraint.
    pub preset: Preset,
    /// The SCH distance that consecutive maps should not exceed: `k_c` in the paper.
    pub max_hop: f64,
}
