//! Directed transition counts between the states of a trajectory's frames.

use foldhash::fast::FixedState;
use indexmap::IndexMap;

use crate::Result;
use crate::error::require;

/// The counts `C[i, j]` of state `j` following state `i` after a lag, `i = j` included.
#[derive(Debug, Clone)]
pub struct TransitionCounts {
    lag: usize,
    counts: IndexMap<[i32; 2], f64, FixedState>,
}

impl TransitionCounts {
    /// No counts yet, at a lag in frames.
    pub fn new(lag: usize) -> Result<Self> {
        require!(lag >= 1, "the lag must be at least 1 frame, not {lag}");
        let counts = IndexMap::default();
        Ok(Self { lag, counts })
    }

    /// Counts one whole trajectory, from the state of each frame.
    ///
    /// A pair of frames with a negative state is left out. A pair counts 1, or else the weight of
    /// its first frame.
    pub fn add(&mut self, states: &[i32], weights: Option<&[f64]>) -> Result<()> {
        let n_weights = weights.map_or(states.len(), <[f64]>::len);
        require!(
            n_weights == states.len(),
            "{} frames need as many weights, not {n_weights}",
            states.len()
        );
        let later = states.iter().skip(self.lag);
        for (frame, (&from, &to)) in states.iter().zip(later).enumerate() {
            if from >= 0 && to >= 0 {
                let weight = weights.map_or(1.0, |weights| weights[frame]);
                *self.counts.entry([from, to]).or_default() += weight;
            }
        }
        Ok(())
    }

    /// Each `[i, j]` that was seen, with its count.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = ([i32; 2], f64)> {
        self.counts.iter().map(|(&pair, &count)| (pair, count))
    }
}
