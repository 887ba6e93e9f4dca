//! Which residues are bonded.

use std::ops::Range;

use crate::Result;
use crate::error::require;

/// Residues nearer than this along the backbone interact through the bonded terms alone.
pub(crate) const MIN_SEPARATION: usize = 4;

/// How residues, counted from 0, are joined. The default is one open chain.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Topology {
    /// The first residue of each chain after the first, in rising order.
    pub breaks: Vec<usize>,
    /// The chains, counted from 0, whose backbone closes from the last residue to the first.
    pub rings: Vec<usize>,
    /// Pairs that a bond holds at their native distance, such as disulfides.
    pub bridges: Vec<[usize; 2]>,
    /// Residues that owe nothing to the native structure: no bonded term, and no contact of a path.
    pub disordered: Vec<usize>,
}

impl Topology {
    pub(crate) fn check(&self, n_residues: usize) -> Result<()> {
        let chains = self.chains(n_residues);
        require!(
            chains.iter().all(|chain| !chain.is_empty()),
            "chains must begin at rising positions within the {n_residues} residues, not at {:?}",
            self.breaks
        );
        for &ring in &self.rings {
            require!(
                (chains.get(ring)).is_some_and(|chain| chain.len() >= MIN_SEPARATION),
                "a ring needs a chain of at least {MIN_SEPARATION} residues, and chain {ring} is none"
            );
        }
        for &[i, j] in &self.bridges {
            require!(
                i != j && i.max(j) < n_residues,
                "a bridge needs two of the {n_residues} residues, not ({i}, {j})"
            );
        }
        require!(
            self.disordered.iter().all(|&i| i < n_residues),
            "disordered residues must be among the {n_residues}, not {:?}",
            self.disordered
        );
        Ok(())
    }

    pub(crate) fn chains(&self, n_residues: usize) -> Vec<Range<usize>> {
        let starts = [0].into_iter().chain(self.breaks.iter().copied());
        let ends = self.breaks.iter().copied().chain([n_residues]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }

    pub(crate) fn chain_of(&self, residue: usize) -> usize {
        self.breaks.partition_point(|&start| start <= residue)
    }

    /// The residues along each backbone. A ring goes on for three more, to hold every dihedral.
    pub(crate) fn strands(&self, n_residues: usize) -> Vec<Vec<usize>> {
        let strand = |(number, chain): (usize, Range<usize>)| {
            let again = if self.rings.contains(&number) { 3 } else { 0 };
            chain.clone().chain(chain.take(again)).collect()
        };
        let chains = self.chains(n_residues).into_iter();
        chains.enumerate().map(strand).collect()
    }

    /// The residues of each set of chains that bridges join.
    pub(crate) fn molecules(&self, n_residues: usize) -> Vec<Vec<usize>> {
        let mut labels: Vec<_> = (0..n_residues).map(|i| self.chain_of(i)).collect();
        for &[i, j] in &self.bridges {
            let (kept, dropped) = (labels[i].min(labels[j]), labels[i].max(labels[j]));
            for label in labels.iter_mut().filter(|label| **label == dropped) {
                *label = kept;
            }
        }
        let mut molecules = vec![Vec::new(); self.breaks.len() + 1];
        for (residue, &label) in labels.iter().enumerate() {
            molecules[label].push(residue);
        }
        molecules.retain(|residues| !residues.is_empty());
        molecules
    }

    pub(crate) fn any_disordered(&self, residues: &[usize]) -> bool {
        residues.iter().any(|i| self.disordered.contains(i))
    }
}
