//! The energy and gradient of a [`Restraint`].

use std::array::from_fn;

use pulp::Simd;

use super::block::{ALIGNMENT, Aligned, Block, Precision, WIDTH, Wide};
use super::chain;
use super::coordinates::Coordinates;
use super::restraint::{BEND_NM, Restraint, TURN_VOLUME_NM3};
use crate::Topology;
use crate::dynamics::{Real, Vector};
use crate::error::require;
use crate::maps::{ContactMap, set_bits};
use crate::{Point, Result, pairs};

/// Pairs this close to their limits are listed, and the list holds until a residue moves half as far.
const SKIN_NM: f64 = 0.2;
/// Gives two residues in one place a length to divide by.
const TINY_SQUARE_NM2: f32 = 1e-20;

/// Holds two residues within a range of distances.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spring {
    pub(super) residues: [usize; 2],
    pub(super) range_nm: [f64; 2],
    pub(super) stiffness: f64,
}

/// The terms that begin at the residues of one block. Past the end of a chain they are zero.
#[derive(Debug, Clone)]
#[repr(align(64))]
struct Backbone<T> {
    bond_nm: Block<T>,
    bond_stiffness: Block<T>,
    bend_stiffness: Block<T>,
    /// The signed volume that each turn must pass, or zero.
    volume_nm3: Block<T>,
    /// The same, where the target has that turn.
    held_volume_nm3: Block<T>,
}

/// The restraint of one chain towards a target map.
#[derive(Debug, Clone)]
pub(super) struct Potential<T> {
    pub(super) restraint: Restraint,
    /// Weak springs, to steer the chain where the map leaves it free.
    pub(super) guides: Vec<Spring>,
    /// The links, and the bends across the closing bonds of rings.
    links: Vec<Spring>,
    /// The pairs that a bond or a link holds, in place of the target.
    bonded: ContactMap,
    target: ContactMap,
    /// For each block and residue, one bit for each of their contacts in the target.
    contacts: Vec<u16>,
    /// For each block and residue, the least and the greatest of their distances.
    ranges_nm: Aligned<[Block<T>; 2]>,
    backbone: Vec<Backbone<T>>,
    /// The backbone's gradient on the second, third and fourth residue of each term.
    carried: [Coordinates<T>; 3],
    /// For each block, the residues that may pull on it. Each pair is listed from both sides, as
    /// that costs less than summing across lanes.
    rows: Vec<Vec<usize>>,
    listed_at: Coordinates<T>,
    is_listed: bool,
}

impl<T: Precision> Potential<T> {
    pub(super) fn new(
        restraint: Restraint,
        n: usize,
        topology: &Topology,
        native: Option<&[Point]>,
    ) -> Result<Self> {
        restraint.check()?;
        let target = topology.empty_map(n)?;
        let mut bonded = target.clone();
        for [i, j] in topology.bonds(n) {
            if !bonded.contains(i, j) {
                bonded.toggle(i, j);
            }
        }
        require!(
            native.is_some() || topology.links(n).is_empty(),
            "links take their lengths from the native structure; give one"
        );
        let (bonds, volumes): (Vec<_>, Vec<_>) = match native {
            Some(native) => {
                require!(
                    native.len() == n,
                    "the native structure needs {n} residues, not {}",
                    native.len()
                );
                pairs::check_frames(native, n)?;
                let volumes = chain::turn_volumes(native, restraint.cutoff_nm);
                (
                    chain::bond_lengths(native).collect(),
                    volumes.map(|v| 0.5 * v).collect(),
                )
            }
            None => (
                vec![chain::BOND_NM; n - 1],
                vec![TURN_VOLUME_NM3; n.saturating_sub(3)],
            ),
        };
        let (bond_stiffness, bend_stiffness) = (
            vec![restraint.bond_stiffness; n - 1],
            vec![restraint.bend_stiffness; n - 2],
        );
        let backbone = (0..n).step_by(WIDTH).map(|start| {
            let block = |values: &[f64], n_bonds: usize| {
                from_fn(|lane| {
                    let first = start + lane;
                    let value = values
                        .get(first)
                        .filter(|_| topology.chain_of(first) == topology.chain_of(first + n_bonds));
                    T::of(value.copied().unwrap_or(0.0))
                })
            };
            Backbone {
                bond_nm: block(&bonds, 1),
                bond_stiffness: block(&bond_stiffness, 1),
                bend_stiffness: block(&bend_stiffness, 2),
                volume_nm3: block(&volumes, 3),
                held_volume_nm3: Block::default(),
            }
        });
        let ranges_nm = (0..n * n.div_ceil(WIDTH)).map(|row| {
            let least = |lane: usize| {
                let i = row / n * WIDTH + lane;
                let is_held = i < n && !bonded.contains(i, row % n);
                T::of(restraint.range_nm(false)[0] * f64::from(is_held))
            };
            [from_fn(least), [T::of(f64::INFINITY); WIDTH]]
        });
        Ok(Self {
            ranges_nm: Aligned::from_iter(ALIGNMENT, ranges_nm),
            restraint,
            guides: Vec::new(),
            links: native.map_or(Vec::new(), |native| links(restraint, topology, native)),
            bonded,
            target,
            contacts: vec![0; n * n.div_ceil(WIDTH)],
            backbone: backbone.collect(),
            carried: [(); 3].map(|()| Coordinates::zeros(n)),
            rows: vec![Vec::new(); n.div_ceil(WIDTH)],
            listed_at: Coordinates::zeros(n),
            is_listed: false,
        })
    }

    pub(super) fn n_residues(&self) -> usize {
        self.target.n_residues()
    }

    /// Takes a new target for a chain of `n_positions`, at a cost that follows the changed pairs.
    pub(super) fn aim(
        &mut self,
        map: &ContactMap<impl AsRef<[u64]>>,
        n_positions: usize,
    ) -> Result<()> {
        let (n, n_mapped) = (self.n_residues(), map.n_residues());
        require!(
            n_mapped == n && n_positions == n,
            "the map and the chain need {n} residues, not {n_mapped} and {n_positions}"
        );
        let words = self.target.words().iter().zip(map.words());
        let changes = words
            .zip(self.bonded.words())
            .map(|((old, new), bonded)| (old ^ new) & !bonded);
        for (i, j) in set_bits(changes).map(pairs::residues) {
            let is_contact = map.contains(i, j);
            let range_nm = self.restraint.range_nm(is_contact).map(T::of);
            for (row, lane) in [
                (i / WIDTH * n + j, i % WIDTH),
                (j / WIDTH * n + i, j % WIDTH),
            ] {
                let [least, greatest] = &mut self.ranges_nm[row];
                [least[lane], greatest[lane]] = range_nm;
                self.contacts[row] ^= 1 << lane;
            }
            if i == j + 3 {
                let (terms, lane) = (&mut self.backbone[j / WIDTH], j % WIDTH);
                let volume_nm3 = is_contact.then_some(terms.volume_nm3[lane]);
                terms.held_volume_nm3[lane] = volume_nm3.unwrap_or_default();
            }
        }
        self.target.copy_from(map);
        self.is_listed = false;
        Ok(())
    }

    /// The energy at `x`, whose gradient overwrites `gradient`.
    #[inline(always)]
    pub(super) fn evaluate<S: Simd>(
        &mut self,
        simd: S,
        x: &Coordinates<T>,
        gradient: &mut Coordinates<T>,
    ) -> f64 {
        if !self.is_listed || self.has_moved(simd, x) {
            self.list_rows(simd, x);
        }
        let energies = self.hold_backbone(simd, x, gradient) + self.hold_pairs(simd, x, gradient);
        energies.reduce(T::add).into() + self.steer(x, gradient)
    }

    #[inline(always)]
    fn has_moved<S: Simd>(&self, simd: S, x: &Coordinates<T>) -> bool {
        let mut furthest = Wide::splat(simd, 0.0);
        for block in 0..self.rows.len() {
            let shift = x.shifted(simd, block, 0) - self.listed_at.shifted(simd, block, 0);
            furthest = furthest.max(shift.dot(shift));
        }
        Wide::splat(simd, (0.5 * SKIN_NM).powi(2)).any_below(furthest)
    }

    #[inline(always)]
    fn list_rows<S: Simd>(&mut self, simd: S, x: &Coordinates<T>) {
        let reach = Wide::splat(simd, (self.restraint.range_nm(false)[0] + SKIN_NM).powi(2));
        let n = self.n_residues();
        let axes = x.axes(n);
        for (block, rows) in self.rows.iter_mut().enumerate() {
            let (own, mut count) = (x.shifted(simd, block, 0), 0);
            rows.resize(n, 0);
            for (residue, &contacts) in self.contacts[block * n..][..n].iter().enumerate() {
                let gap = own - broadcast(simd, axes, residue);
                rows[count] = residue;
                count += usize::from((contacts != 0) | gap.dot(gap).any_below(reach));
            }
            rows.truncate(count);
        }
        self.listed_at.blocks_mut().copy_from_slice(x.blocks());
        self.is_listed = true;
    }

    /// Writes the gradient on the first residue of each term, and carries the rest.
    #[inline(always)]
    fn hold_backbone<S: Simd>(
        &mut self,
        simd: S,
        x: &Coordinates<T>,
        gradient: &mut Coordinates<T>,
    ) -> Wide<S, T> {
        let zero = Wide::splat(simd, 0.0);
        let bend_nm = [Wide::splat(simd, BEND_NM[0]), Wide::splat(simd, BEND_NM[1])];
        let handedness = Wide::splat(simd, self.restraint.handedness_stiffness);
        let mut energies = zero;
        for (block, terms) in self.backbone.iter().enumerate() {
            let (first, second) = (x.shifted(simd, block, 0), x.shifted(simd, block, 1));
            let (third, fourth) = (x.shifted(simd, block, 2), x.shifted(simd, block, 3));
            let (a, b, c, across) = (
                second - first,
                third - second,
                fourth - third,
                third - first,
            );
            let (stretch, stretching) = strain(a, [Wide(simd, terms.bond_nm); 2]);
            let (bend, bending) = strain(across, bend_nm);
            let (normal, least) = (a.cross(b), Wide(simd, terms.held_volume_nm3));
            let turn = normal.dot(c) - least;
            let turn = (turn * least).below(zero, turn);
            let (bonds, bends) = (
                Wide(simd, terms.bond_stiffness),
                Wide(simd, terms.bend_stiffness),
            );
            energies = energies
                + bonds * stretch * stretch
                + bends * bend * bend
                + handedness * turn * turn;

            let turning = (handedness * turn).scaled(2.0);
            let on_both = across * (bends * bending).scaled(2.0);
            let on_a = on_both
                .plus((bonds * stretching).scaled(2.0), a)
                .plus(turning, b.cross(c));
            let (on_b, on_c) = (on_both.plus(turning, c.cross(a)), normal * turning);
            gradient.set_block(block, Vector::splat(zero) - on_a);
            self.carried[0].set_block(block, on_a - on_b);
            self.carried[1].set_block(block, on_b - on_c);
            self.carried[2].set_block(block, on_c);
        }
        energies
    }

    /// Adds the gradient of the listed pairs, and what the backbone carried.
    #[inline(always)]
    fn hold_pairs<S: Simd>(
        &self,
        simd: S,
        x: &Coordinates<T>,
        gradient: &mut Coordinates<T>,
    ) -> Wide<S, T> {
        let stiffness = Wide::splat(simd, self.restraint.contact_stiffness);
        let (n, zero) = (self.n_residues(), Wide::splat(simd, 0.0));
        let (mut squares, axes) = (zero, x.axes(n));
        for (block, rows) in self.rows.iter().enumerate() {
            let (own, mut pull) = (x.shifted(simd, block, 0), Vector::splat(zero));
            let ranges_nm = &self.ranges_nm[block * n..][..n];
            for &residue in rows {
                let (gap, [least, greatest]) =
                    (own - broadcast(simd, axes, residue), ranges_nm[residue]);
                let (excess, share) = strain(gap, [Wide(simd, least), Wide(simd, greatest)]);
                squares = squares + excess * excess;
                pull = pull.plus(share, gap);
            }
            let mut total = gradient
                .shifted(simd, block, 0)
                .plus(stiffness.scaled(2.0), pull);
            for (back, carried) in (1..).zip(&self.carried) {
                total += carried.shifted(simd, block, -back);
            }
            gradient.set_block(block, total);
        }
        squares * stiffness.scaled(0.5)
    }

    #[inline(always)]
    fn steer(&self, x: &Coordinates<T>, gradient: &mut Coordinates<T>) -> f64 {
        let read = |from: &Coordinates<T>, residue| {
            let [x, y, z] = from.get(residue);
            Vector::<f64>(x.into(), y.into(), z.into())
        };
        let mut energy = 0.0;
        for &Spring {
            residues: [i, j],
            range_nm: [least, greatest],
            stiffness,
        } in self.guides.iter().chain(&self.links)
        {
            let gap = read(x, i) - read(x, j);
            if !(least * least..=greatest * greatest).contains(&gap.dot(gap)) {
                let (excess, share) = strain(gap, [least, greatest]);
                energy += stiffness * excess * excess;
                for (residue, factor) in [(i, 2.0 * stiffness), (j, -2.0 * stiffness)] {
                    let Vector(x, y, z) = read(gradient, residue).plus(factor * share, gap);
                    gradient.set(residue, [T::of(x), T::of(y), T::of(z)]);
                }
            }
        }
        energy
    }
}

/// The position of `residue` in every lane.
#[inline(always)]
fn broadcast<S: Simd, T: Precision>(
    simd: S,
    [x, y, z]: [&[T]; 3],
    residue: usize,
) -> Vector<Wide<S, T>> {
    Vector(
        Wide::filled(simd, x[residue]),
        Wide::filled(simd, y[residue]),
        Wide::filled(simd, z[residue]),
    )
}

fn links(restraint: Restraint, topology: &Topology, native: &[Point]) -> Vec<Spring> {
    let links = topology
        .links(native.len())
        .into_iter()
        .map(|[i, j]| Spring {
            residues: [i, j],
            range_nm: [chain::distance(native[i], native[j]); 2],
            stiffness: restraint.bond_stiffness,
        });
    let bends = topology.ring_bends(native.len()).map(|residues| Spring {
        residues,
        range_nm: BEND_NM,
        stiffness: restraint.bend_stiffness,
    });
    links.chain(bends).collect()
}

/// How far the length of `gap` is outside a range, and that as a share of the length.
#[inline(always)]
fn strain<R: Real>(gap: Vector<R>, [lower, upper]: [R; 2]) -> (R, R) {
    let length = (gap.dot(gap) + lower.constant(TINY_SQUARE_NM2)).sqrt();
    let excess = length - length.max(lower).min(upper);
    (excess, excess / length)
}
