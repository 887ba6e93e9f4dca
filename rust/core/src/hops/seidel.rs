//! Seidel's all-pairs shortest paths (doi 10.1006/jcss.1995.1078), on bits throughout.
//!
//! The graph is squared until it stops growing. On the way back, a distance is twice that in the
//! square, less one if some neighbour of the target is nearer in the square. Neighbours' distances
//! differ by at most one, so comparing them modulo 3 replaces Seidel's integer matrix product.

use super::apart::{self, APART};
use crate::maps::{ContactMap, chains, set_bits};
use crate::{Interrupt, Result, pairs};

/// A square matrix of bits, each row padded to whole words.
#[derive(Clone)]
struct BitMatrix {
    width: usize,
    words: Vec<u64>,
}

impl BitMatrix {
    fn zeros(rows: usize, columns: usize) -> Self {
        let width = columns.div_ceil(64);
        Self {
            width,
            words: vec![0; rows * width],
        }
    }

    fn set(&mut self, i: usize, j: usize) {
        self.words[i * self.width + j / 64] |= 1 << (j % 64);
    }

    fn row(&self, i: usize) -> &[u64] {
        &self.words[i * self.width..][..self.width]
    }

    fn count_ones(&self) -> usize {
        self.words
            .iter()
            .map(|word| word.count_ones() as usize)
            .sum()
    }

    fn squared(&self) -> Self {
        let mut square = self.clone();
        for (i, reached) in square.words.chunks_exact_mut(self.width).enumerate() {
            for via in set_bits(self.row(i).iter().copied()) {
                reached
                    .iter_mut()
                    .zip(self.row(via))
                    .for_each(|(word, onward)| *word |= onward);
            }
        }
        square
    }
}

pub(super) fn hops(
    map: &ContactMap<impl AsRef<[u64]>>,
    out: &mut [i16],
    interrupt: &Interrupt,
) -> Result<()> {
    let n = map.n_residues();
    let mut graph = BitMatrix::zeros(n, n);
    let contacts = set_bits(map.words().iter().copied()).map(pairs::residues);
    let bonded = chains(n, map.breaks()).flat_map(|chain| chain.skip(1));
    for (i, j) in contacts
        .chain(bonded.map(|i| (i, i - 1)))
        .chain((0..n).map(|i| (i, i)))
    {
        graph.set(i, j);
        graph.set(j, i);
    }
    let mut incomplete = Vec::new();
    while graph.count_ones() < n * n {
        interrupt.check()?;
        let square = graph.squared();
        if square.words == graph.words {
            break;
        }
        incomplete.push(std::mem::replace(&mut graph, square));
    }
    for (i, row) in out.chunks_exact_mut(n).enumerate() {
        interrupt.check()?;
        // Residues out of reach stay at 0 on the way back.
        row.fill(0);
        set_bits(graph.row(i).iter().copied()).for_each(|j| row[j] = 1);
        row[i] = 0;
        incomplete
            .iter()
            .rev()
            .for_each(|graph| unsquare(graph, row));
        for (j, hops) in row.iter_mut().enumerate() {
            *hops = if *hops == 0 && j != i { APART } else { *hops };
        }
    }
    apart::limit(out, n, n, map.breaks());
    Ok(())
}

/// Turns one residue's distances in the square of `graph` into its distances in `graph`.
fn unsquare(graph: &BitMatrix, distances: &mut [i16]) {
    let mut by_remainder = BitMatrix::zeros(3, distances.len());
    for (j, &distance) in distances.iter().enumerate() {
        by_remainder.set(distance as usize % 3, j);
    }
    for (j, distance) in distances.iter_mut().enumerate() {
        let nearer = by_remainder.row((*distance as usize + 2) % 3);
        let is_odd = graph
            .row(j)
            .iter()
            .zip(nearer)
            .any(|(linked, near)| linked & near != 0);
        *distance = 2 * *distance - i16::from(is_odd);
    }
}
