//! The potential whose minima are the chains that have a given contact map.

use super::chain::{self, Position, add_scaled, cross, dot, minus};
use super::lbfgs::Landscape;
use crate::error::require;
use crate::maps::ContactMap;
use crate::pairs::{self, SquaredDistances};
use crate::{Point, Result};

/// The range of the distance between residues `i` and `i + 2`: angles of about 85° to 145°.
const BEND_NM: (f64, f64) = (0.51, 0.725);
/// The volume that a turn keeps when there is no native structure: half that of an α helix.
const TURN_VOLUME_NM3: f64 = 0.02;
/// Pairs this close to their limits are listed, and the list holds until a residue moves half as far.
const SKIN_NM: f64 = 0.2;

/// The constants of the graph-restraining potential (doi 10.1021/acs.jcim.6c01905, equation 7).
///
/// Every term is its stiffness times the square of the amount by which a quantity leaves its range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Restraint {
    /// Holds neighbours at their native distance, or at 0.38 nm. In kJ/mol/nm².
    pub bond_stiffness: f64,
    /// Holds each pair with `|i − j| ≥ 2` on its side of the cutoff. In kJ/mol/nm².
    pub contact_stiffness: f64,
    /// The distance below which a pair is in contact.
    pub cutoff_nm: f64,
    /// The least distance of a pair in contact.
    pub core_nm: f64,
    /// How far from the cutoff pairs are held.
    pub margin_nm: f64,
    /// Holds residues `i` and `i + 2` between 0.51 and 0.725 nm apart. In kJ/mol/nm².
    pub bend_stiffness: f64,
    /// Where `i` and `i + 3` are in contact, also in the native structure, holds the triple product
    /// of their three bonds beyond half its native value. Without a native structure it is held
    /// above 0.02 nm³, a right-handed turn. In kJ/mol/nm⁶.
    pub handedness_stiffness: f64,
}

impl Restraint {
    /// Constants that give sound chains.
    pub const DEFAULT: Self = Self {
        bond_stiffness: 5000.0,
        contact_stiffness: 1000.0,
        cutoff_nm: 0.8,
        core_nm: 0.42,
        margin_nm: 0.02,
        bend_stiffness: 2000.0,
        handedness_stiffness: 1e5,
    };

    /// The constants as published.
    pub const PAPER: Self = Self {
        bond_stiffness: 115.6,
        contact_stiffness: 1000.0,
        cutoff_nm: 0.8,
        core_nm: 0.2,
        margin_nm: 0.0,
        bend_stiffness: 0.0,
        handedness_stiffness: 0.0,
    };

    fn check(&self) -> Result<()> {
        let values = [
            self.bond_stiffness,
            self.contact_stiffness,
            self.cutoff_nm,
            self.core_nm,
            self.margin_nm,
            self.bend_stiffness,
            self.handedness_stiffness,
        ];
        require!(
            values.iter().all(|value| (0.0..1e12).contains(value))
                && self.contact_stiffness > 0.0
                && self.core_nm + self.margin_nm < self.cutoff_nm,
            "a restraint needs finite constants of 0 or more, a contact stiffness, and a core and \
             margin that fit within the cutoff, not {self:?}"
        );
        Ok(())
    }
}

/// A term that holds the distance of two residues within a range.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spring {
    pub(super) residues: [u32; 2],
    pub(super) range_nm: (f64, f64),
    pub(super) stiffness: f64,
}

impl Spring {
    #[inline(always)]
    pub(super) fn new(i: usize, j: usize, range_nm: (f64, f64), stiffness: f64) -> Self {
        Self {
            residues: [i as u32, j as u32],
            range_nm,
            stiffness,
        }
    }

    #[inline(always)]
    fn apply(&self, x: &[Position], gradient: &mut [Position]) -> f64 {
        let [i, j] = [self.residues[0] as usize, self.residues[1] as usize];
        let (lower, upper) = self.range_nm;
        let gap = minus(x[i], x[j]);
        let square = dot(gap, gap);
        if square >= lower * lower && square <= upper * upper {
            return 0.0;
        }
        let length = square.sqrt();
        let excess = length - if square < lower * lower { lower } else { upper };
        let factor = 2.0 * self.stiffness * excess / (length + f64::EPSILON);
        add_scaled(&mut gradient[i], factor, gap);
        add_scaled(&mut gradient[j], -factor, gap);
        self.stiffness * excess * excess
    }
}

/// The restraint of one chain towards a target map.
#[derive(Debug, Clone)]
pub(super) struct Potential {
    pub(super) restraint: Restraint,
    target: ContactMap,
    /// Bonds and bends.
    backbone: Vec<Spring>,
    /// Further springs, which steer the chain where the map leaves it free.
    pub(super) guides: Vec<Spring>,
    /// The first residue and the least signed volume of each turn that may be held.
    turns: Vec<(usize, f64)>,
    listed: Vec<Spring>,
    /// The positions at which the list was made. Empty when there is no list.
    listed_at: Vec<Point>,
    near: ContactMap,
    squares: SquaredDistances,
}

impl Potential {
    pub(super) fn new(restraint: Restraint, n: usize, native: Option<&[Point]>) -> Result<Self> {
        restraint.check()?;
        let target = ContactMap::empty(n)?;
        let (bonds, mut turns): (Vec<_>, Vec<_>) = match native {
            Some(native) => {
                require!(
                    pairs::check_frames(native, n)? == 1,
                    "the native structure needs {n} residues, not {}",
                    native.len()
                );
                let bonds = chain::bond_lengths(native).collect();
                (bonds, native_turns(native, restraint.cutoff_nm))
            }
            None => {
                let turns = (3..n).map(|last| (last - 3, TURN_VOLUME_NM3)).collect();
                (vec![chain::BOND_NM; n - 1], turns)
            }
        };
        turns.retain(|_| restraint.handedness_stiffness > 0.0);
        let bond = |(i, length)| Spring::new(i, i + 1, (length, length), restraint.bond_stiffness);
        let bend = |i| Spring::new(i - 2, i, BEND_NM, restraint.bend_stiffness);
        let springs = bonds.into_iter().enumerate().map(bond);
        let springs = springs.chain((2..n).map(bend));
        Ok(Self {
            restraint,
            near: target.clone(),
            target,
            backbone: springs.filter(|spring| spring.stiffness > 0.0).collect(),
            guides: Vec::new(),
            turns,
            listed: Vec::new(),
            listed_at: Vec::new(),
            squares: SquaredDistances::default(),
        })
    }

    pub(super) fn n_residues(&self) -> usize {
        self.target.n_residues()
    }

    pub(super) fn aim(&mut self, target: &ContactMap<impl AsRef<[u64]>>) {
        self.target = target.owned();
        self.listed_at.clear();
    }

    #[inline(always)]
    fn list_is_stale(&self, x: &[Position]) -> bool {
        let mut stale = self.listed_at.is_empty();
        for (&now, &then) in x.iter().zip(&self.listed_at) {
            let shift = minus(now, chain::widen(then));
            // Slightly under half the skin, as the list is made in single precision.
            stale |= dot(shift, shift) > (0.49 * SKIN_NM).powi(2);
        }
        stale
    }

    /// Lists the pairs that are within the skin of leaving their range.
    #[inline(always)]
    fn list_pairs(&mut self, x: &[Position]) {
        let Restraint {
            contact_stiffness,
            cutoff_nm,
            core_nm,
            margin_nm,
            ..
        } = self.restraint;
        let ranges = [
            (cutoff_nm + margin_nm, f64::INFINITY),
            (core_nm, cutoff_nm - margin_nm),
        ];
        let reach_nm = (ranges[0].0 + SKIN_NM) as f32;
        self.listed.clear();
        self.listed_at.clear();
        self.listed_at.extend(x.iter().map(|&x| chain::narrow(x)));
        self.near
            .measure(&self.listed_at, reach_nm, &mut self.squares);
        let blocks = self.near.words().iter();
        let (mut i, mut row_start) = (1, 0);
        for (block, (near, &contacts)) in blocks.zip(self.target.words()).enumerate() {
            let mut near = contacts | near;
            while near != 0 {
                let bit = near.trailing_zeros() as usize;
                near &= near - 1;
                while 64 * block + bit >= row_start + i {
                    (i, row_start) = (i + 1, row_start + i);
                }
                let j = 64 * block + bit - row_start;
                if j + 1 < i {
                    let range = ranges[(contacts >> bit & 1) as usize];
                    self.listed
                        .push(Spring::new(i, j, range, contact_stiffness));
                }
            }
        }
    }

    #[inline(always)]
    fn hold_turns(&self, x: &[Position], gradient: &mut [Position]) -> f64 {
        let mut energy = 0.0;
        for &(first, least) in &self.turns {
            if !self.target.contains(first, first + 3) {
                continue;
            }
            let [a, b, c] = chain::bonds_of(&x[first..first + 4]);
            let excess = dot(cross(a, b), c) - least;
            if excess * least < 0.0 {
                let factor = 2.0 * self.restraint.handedness_stiffness * excess;
                energy += 0.5 * factor * excess;
                for (bond, slope) in (first..).zip([cross(b, c), cross(c, a), cross(a, b)]) {
                    add_scaled(&mut gradient[bond], -factor, slope);
                    add_scaled(&mut gradient[bond + 1], factor, slope);
                }
            }
        }
        energy
    }
}

impl Landscape for Potential {
    #[inline(always)]
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        gradient.fill(0.0);
        let (x, gradient) = (x.as_chunks().0, gradient.as_chunks_mut().0);
        if self.list_is_stale(x) {
            self.list_pairs(x);
        }
        let mut energy = self.hold_turns(x, gradient);
        for springs in [&self.backbone, &self.guides, &self.listed] {
            for spring in springs {
                energy += spring.apply(x, gradient);
            }
        }
        energy
    }
}

fn native_turns(native: &[Point], cutoff_nm: f64) -> Vec<(usize, f64)> {
    let turns = native.windows(4).enumerate();
    turns
        .filter(|(_, turn)| chain::distance(turn[0], turn[3]) < cutoff_nm)
        .map(|(first, turn)| {
            let [a, b, c] = chain::bonds_of(&[0, 1, 2, 3].map(|k| chain::widen(turn[k])));
            (first, 0.5 * dot(cross(a, b), c))
        })
        .collect()
}
