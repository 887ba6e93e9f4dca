//! A random order in which the native contacts form.
//!
//! A contact forms at a rate that falls with the hops between its residues, which measure the loop
//! that it has to close, so structure grows from what has formed. A smooth random field on the
//! native structure makes other regions eager on each path.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use super::chain;
use super::image::Protein;
use crate::hops::APART;
use crate::rng::Generator;
use crate::{Interrupt, Result};

const N_WAVES: usize = 8;
/// The power of the hops by which closing a loop slows.
const LOOP_EXPONENT: f64 = 3.0;
/// The range of the standard deviation of the logarithms of the rates.
const DISORDER: std::ops::Range<f64> = 1.0..3.0;
/// The hops are counted anew this many times at most.
const MAX_RECOUNTS: usize = 200;

/// The native contacts, from the first to form to the last, and then those of disordered residues.
pub(super) fn formation_order(
    protein: &Protein,
    rng: &mut Generator,
    interrupt: &Interrupt,
) -> Result<Vec<(usize, usize)>> {
    let field = random_field(protein, rng);
    let contacts = protein.contacts.pairs.iter().copied();
    let mut open: Vec<_> = contacts
        .map(|(i, j)| ((i, j), (0.5 * (field[i] + field[j])).exp(), 0.0))
        .collect();
    let slowing: Vec<_> = (0..protein.n_residues() + APART as usize)
        .map(|hops| (hops as f64).powf(LOOP_EXPONENT))
        .collect();
    let batch = open.len().div_ceil(MAX_RECOUNTS);
    let (mut map, mut hops) = (protein.native.map.clone(), protein.native.hops.clone());
    for &(i, j) in protein.contacts.pairs.iter().chain(&protein.loose.pairs) {
        map.toggle(i, j);
    }
    hops.follow(&map);
    let mut order = Vec::new();
    while !open.is_empty() {
        interrupt.check()?;
        for ((i, j), rate, wait) in &mut open {
            *wait = rng.sample::<f64, _>(Exp1) * slowing[hops.matrix().padded_row(*i)[*j] as usize]
                / *rate;
        }
        let n_left = open.len().saturating_sub(batch);
        open.select_nth_unstable_by(n_left, |a, b| b.2.total_cmp(&a.2));
        for ((i, j), ..) in open.drain(n_left..) {
            map.toggle(i, j);
            order.push((i, j));
        }
        hops.follow(&map);
    }
    order.extend(&protein.loose.pairs);
    Ok(order)
}

/// A value for each residue: a sum of plane waves about as long as the protein is wide.
fn random_field(protein: &Protein, rng: &mut Generator) -> Vec<f64> {
    let radius_nm = 0.22 * (protein.n_residues() as f64).powf(0.38);
    let amplitude = rng.random_range(DISORDER) * (2.0 / N_WAVES as f64).sqrt();
    let mut field = vec![0.0; protein.n_residues()];
    for _ in 0..N_WAVES {
        let wave = [(); 3].map(|()| 1.5 * rng.sample::<f64, _>(StandardNormal) / radius_nm);
        let phase = rng.random_range(0.0..TAU);
        for (value, &point) in field.iter_mut().zip(&protein.native.positions) {
            *value += amplitude * (chain::dot(wave, chain::widen(point)) + phase).cos();
        }
    }
    field
}
