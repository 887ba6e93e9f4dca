//! Annealing of a path by flipping the bits of its maps.

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::anneal::System;
use super::image::{Hop, Image, Protein};
use super::lbfgs::Stop;
use super::reconstruct::Reconstructor;
use super::settings::{Preset, Settings};
use crate::maps::set_bits;
use crate::pairs::{self, SquaredDistances};
use crate::rng::Generator;
use crate::{Interrupt, Result};

/// The end of the reconstruction within a move.
pub const MOVE_STOP: Stop = Stop {
    gradient: 20.0,
    iterations: 30,
};
/// The step in Q, and the share of the longest allowed hop, that the maps are spaced by.
const Q_STRIDE: f64 = 0.08;
const SCH_STRIDE: f64 = 0.6;
/// The weight of the part of a hop that is past the limit.
const EXCESS_WEIGHT: f64 = 10.0;
const MAX_FLIPS: usize = 3;
const MAX_SLIDE: isize = 2;

/// What the work on one path needs.
pub(super) struct Bench<'a> {
    pub(super) protein: &'a Protein,
    pub(super) settings: Settings,
    pub(super) interrupt: &'a Interrupt,
    pub(super) reconstructor: Reconstructor,
    pub(super) squares: SquaredDistances,
}

impl Bench<'_> {
    /// The length of `hop`, in SCH and Q together, in units of the intended spacing of the maps.
    pub(super) fn strides(&self, hop: Hop) -> f64 {
        let sch = hop.sch / (SCH_STRIDE * self.settings.max_hop);
        // Whole contacts, rounded down, or a small protein's paths would skip tenths of Q.
        let n_contacts = self.protein.contacts.pairs.len() as f64;
        let q = hop.q * n_contacts / (Q_STRIDE * n_contacts).floor().max(1.0);
        (sch.powi(2) + q.powi(2)).sqrt()
    }

    /// Moves the positions of `image` towards its map, and replaces that with the map they reach.
    fn reconstruct(&mut self, image: &mut Image) -> Result<()> {
        let (map, positions) = (&image.map, &mut image.positions);
        self.reconstructor
            .minimise(map, positions, MOVE_STOP, self.interrupt)?;
        image.measure(&mut self.squares);
        Ok(())
    }

    /// Lets `image` relax within the map that its positions have, until it is sound.
    pub(super) fn settle(&mut self, mut image: Image) -> Result<Option<Image>> {
        image.measure(&mut self.squares);
        for _ in 0..4 {
            self.reconstruct(&mut image)?;
            image.describe(self.protein);
            if self.protein.is_sound(&image, &mut self.squares) {
                return Ok(Some(image));
            }
        }
        Ok(None)
    }

    /// The objective of consecutive `hops`.
    fn objective(&self, hops: &[Hop]) -> f64 {
        let limit = self.settings.max_hop;
        match self.settings.preset {
            Preset::Default => {
                let excess = |hop: Hop| (hop.sch / limit - 1.0).max(0.0);
                let cost = |&hop: &Hop| self.strides(hop).powi(2) + EXCESS_WEIGHT * excess(hop);
                hops.iter().map(cost).sum()
            }
            Preset::Paper => published_objective(hops, limit),
        }
    }
}

/// Equation 3 of doi 10.1021/acs.jcim.6c01905, summed over the maps between consecutive `hops`.
pub(super) fn published_objective(hops: &[Hop], limit: f64) -> f64 {
    let step = |hop: Hop| f64::from(hop.sch > limit);
    let cost = |pair: &[Hop]| step(pair[0]) + step(pair[1]) + (pair[0].sch - pair[1].sch).abs();
    hops.windows(2).map(cost).sum()
}

/// A path under annealing. Its two ends never move.
pub(super) struct Sampler<'a, 'b> {
    bench: &'b mut Bench<'a>,
    pub(super) images: Vec<Image>,
    /// `hops[k]` leads from image `k` to the next.
    pub(super) hops: Vec<Hop>,
    /// The images that moves are drawn from.
    pub(super) movable: Vec<usize>,
    trial: Image,
}

impl<'a, 'b> Sampler<'a, 'b> {
    pub(super) fn new(bench: &'b mut Bench<'a>, images: Vec<Image>) -> Self {
        Self {
            trial: bench.protein.native.clone(),
            hops: (images.windows(2).map(|ends| ends[0].hop_to(&ends[1]))).collect(),
            movable: (1..images.len() - 1).collect(),
            images,
            bench,
        }
    }

    /// Flips a few bits of the trial map, which is that of image `k`.
    fn perturb(&mut self, k: usize, rng: &mut Generator) -> Option<()> {
        let n = self.bench.protein.n_residues();
        if self.bench.settings.preset == Preset::Paper {
            let (i, j) = pairs::residues(rng.random_range(0..pairs::count(n - 2)));
            self.trial.map.toggle(i + 2, j);
            return Some(());
        }
        // Only the pairs on which a map differs from a neighbour can bring the two closer.
        let neighbour = &self.images[if rng.random() { k - 1 } else { k + 1 }].map;
        let own = &self.images[k].map;
        let words = || {
            own.words()
                .iter()
                .zip(neighbour.words())
                .map(|(a, b)| a ^ b)
        };
        let count: usize = words().map(|word| word.count_ones() as usize).sum();
        let mut flip = |i: usize, j: usize| {
            let is_pair = i != j && self.bench.protein.free.contains(i, j);
            is_pair.then(|| self.trial.map.toggle(i, j))
        };
        for _ in 0..rng.random_range(1..=MAX_FLIPS) {
            let (i, j) = pairs::residues(set_bits(words()).nth((0..count).choose(rng)?)?);
            let slides = rng.random_bool(0.3);
            if !slides || own.contains(i, j) {
                flip(i, j)?;
            }
            if slides {
                // A contact that closes a long loop can only be reached by sliding along the chain.
                let mut shift = || rng.random_range(-MAX_SLIDE as i32..=MAX_SLIDE as i32) as isize;
                flip(
                    i.checked_add_signed(shift())?,
                    j.checked_add_signed(shift())?,
                )?;
            }
        }
        Some(())
    }

    /// The hops to and from the trial map in the place of image `k`, and the rise of the objective.
    fn judge(&mut self, k: usize) -> ([Hop; 2], f64) {
        self.trial.describe(self.bench.protein);
        let hops = [k - 1, k + 1].map(|neighbour| self.trial.hop_to(&self.images[neighbour]));
        let first = k.saturating_sub(2);
        let before = &self.hops[first..self.hops.len().min(k + 2)];
        let mut after = [Hop::default(); 4];
        let after = &mut after[..before.len()];
        after.copy_from_slice(before);
        after[k - 1 - first..][..2].copy_from_slice(&hops);
        let rise = self.bench.objective(after) - self.bench.objective(before);
        (hops, rise)
    }
}

impl System for Sampler<'_, '_> {
    type Move = (usize, [Hop; 2]);

    fn propose(&mut self, allowance: f64, rng: &mut Generator) -> Option<(Self::Move, f64)> {
        let k = *self.movable.iter().choose(rng)?;
        let is_guarded = self.bench.settings.preset == Preset::Default;
        self.trial.map.copy_from(&self.images[k].map);
        self.perturb(k, rng)?;
        self.trial.hops.copy_from(&self.images[k].hops);
        if is_guarded && self.judge(k).1 > allowance {
            return None;
        }
        self.trial.positions.clone_from(&self.images[k].positions);
        // The annealer sees an interrupt itself, before its next move.
        self.bench.reconstruct(&mut self.trial).ok()?;
        let (hops, rise) = self.judge(k);
        let (protein, squares) = (self.bench.protein, &mut self.bench.squares);
        (rise <= allowance && (!is_guarded || protein.is_sound(&self.trial, squares)))
            .then_some(((k, hops), rise))
    }

    fn apply(&mut self, (k, hops): Self::Move) {
        std::mem::swap(&mut self.images[k], &mut self.trial);
        self.hops[k - 1..=k].copy_from_slice(&hops);
    }
}

#[cfg(test)]
mod tests {
    use super::super::restraint::Restraint;
    use super::*;
    use crate::Topology;
    use crate::rng::stream;

    #[test]
    fn the_published_objective_is_equation_3() {
        let hops = [0.04, 0.05, 0.3, 0.1].map(|sch| Hop { sch, q: 0.5 });
        // A hop of exactly the limit is free, as H(0) = 0.
        let terms = [0.01, 1.0 + 0.25, 2.0 + 0.2];
        assert!((published_objective(&hops, 0.05) - terms.iter().sum::<f64>()).abs() < 1e-12);
    }

    #[test]
    fn a_move_foretells_the_change_of_the_whole_objective() -> Result<()> {
        let helix = (0..14_u8).map(f32::from).map(|i| {
            let (sin, cos) = (100_f32.to_radians() * i).sin_cos();
            [0.23 * cos, 0.23 * sin, 0.15 * i]
        });
        let protein = &Protein::new(&helix.collect::<Vec<_>>(), &Topology::default())?;
        for preset in [Preset::Default, Preset::Paper] {
            let bench = &mut Bench {
                protein,
                settings: Settings {
                    preset,
                    max_hop: 0.05,
                },
                interrupt: &Interrupt::default(),
                reconstructor: Reconstructor::new(
                    Restraint::DEFAULT,
                    14,
                    &Topology::default(),
                    None,
                )?,
                squares: SquaredDistances::default(),
            };
            let mut images = vec![protein.extended.clone().unwrap(); 4];
            images.resize(8, protein.native.clone());
            let (mut sampler, rng) = (Sampler::new(bench, images), &mut stream(0, 0));
            let (mut foretold, mut accepted) = (sampler.bench.objective(&sampler.hops), 0);
            for _ in 0..500 {
                if let Some((proposal, rise)) = sampler.propose(0.1, rng) {
                    sampler.apply(proposal);
                    (foretold, accepted) = (foretold + rise, accepted + 1);
                }
            }
            let measured = Sampler::new(sampler.bench, sampler.images);
            assert!(accepted > 20);
            assert!((measured.bench.objective(&measured.hops) - foretold).abs() < 1e-9);
        }
        Ok(())
    }
}
