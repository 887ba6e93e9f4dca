//! What the drivers of the SCH formula read conformations through.

use std::ops::Range;

use crate::{Interrupt, Result};

/// The memory for the columns' profiles; more columns are taken in several rounds.
pub(super) const COLUMN_BYTES: usize = 256 << 20;
/// The memory of each thread for its rows' profiles.
pub(super) const ROW_BYTES: usize = 48 << 20;

/// Conformations, each of which has a profile: one positive length for each pair of residues.
pub(super) trait Profiles: Sync {
    type Scratch: Default;

    fn len(&self) -> usize;

    fn write(
        &self,
        range: Range<usize>,
        scratch: &mut Self::Scratch,
        out: &mut [f32],
        interrupt: &Interrupt,
    ) -> Result<()>;
}

/// Reads profiles into a buffer of its own.
pub(super) struct Reader<'a, P: Profiles> {
    source: &'a P,
    n_pairs: usize,
    interrupt: &'a Interrupt,
    scratch: P::Scratch,
    lengths: Vec<f32>,
}

impl<'a, P: Profiles> Reader<'a, P> {
    pub(super) fn new(source: &'a P, n_pairs: usize, interrupt: &'a Interrupt) -> Self {
        Self {
            source,
            n_pairs,
            interrupt,
            scratch: P::Scratch::default(),
            lengths: Vec::new(),
        }
    }

    pub(super) fn read(&mut self, range: Range<usize>) -> Result<&[f32]> {
        self.lengths.resize(range.len() * self.n_pairs, 0.0);
        self.source
            .write(range, &mut self.scratch, &mut self.lengths, self.interrupt)?;
        Ok(&self.lengths)
    }
}
