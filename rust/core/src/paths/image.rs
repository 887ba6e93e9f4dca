//! One conformation of a path, and the protein whose path it is.

use super::chain;
use crate::error::require;
use crate::hops::HopMatrix;
use crate::maps::{CUTOFF_NM, ContactMap, set_bits};
use crate::pairs::{self, SquaredDistances};
use crate::{Point, Result, metric};

/// Pairs closer along the chain than this are in contact in every conformation.
pub(super) const MIN_SEPARATION: usize = 3;
/// How far a sound chain's bonds are from the native ones at most.
const BOND_TOLERANCE_NM: f64 = 0.025;
/// How close a sound chain's residues come at most, neighbours aside.
const CLASH_NM: f32 = 0.36;
/// Above this Q a chain is folded enough to have a hand.
const HANDED_Q: f64 = 0.5;

/// A conformation with its own contact map.
#[derive(Debug, Clone)]
pub(super) struct Image {
    pub(super) positions: Vec<Point>,
    pub(super) map: ContactMap,
    pub(super) hops: HopMatrix,
    /// The share of the native contacts that the map has.
    pub(super) q: f64,
}

/// The step from one image to another.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Hop {
    pub(super) sch: f64,
    pub(super) q: f64,
}

impl Image {
    pub(super) fn hop_to(&self, other: &Self) -> Hop {
        Hop {
            sch: metric::sch(&self.hops, &other.hops),
            q: (self.q - other.q).abs(),
        }
    }

    /// Brings the hops and Q up to date with the map.
    pub(super) fn describe(&mut self, protein: &Protein) {
        self.hops.update(&self.map);
        let words = self.map.words().iter().zip(protein.contacts.words());
        let formed: u32 = words.map(|(own, native)| (own & native).count_ones()).sum();
        self.q = f64::from(formed) / protein.n_contacts as f64;
    }

    /// Brings the map up to date with the positions.
    pub(super) fn measure(&mut self, buffer: &mut SquaredDistances) {
        self.map.measure(&self.positions, CUTOFF_NM, buffer);
    }
}

/// The two ends of every path.
#[derive(Debug, Clone)]
pub(super) struct Protein {
    pub(super) native: Image,
    pub(super) extended: Image,
    /// The native contacts with `|i − j| ≥ 3`.
    pub(super) contacts: ContactMap,
    pub(super) n_contacts: usize,
    bonds_nm: Vec<f64>,
}

impl Protein {
    pub(super) fn new(native: &[Point]) -> Result<Self> {
        let image = |positions: Vec<Point>, q| {
            let map = ContactMap::from_positions(&positions, CUTOFF_NM)?;
            let hops = HopMatrix::of(&map);
            Ok(Image {
                positions,
                map,
                hops,
                q,
            })
        };
        let native = image(native.to_vec(), 1.0)?;
        let bonds_nm: Vec<_> = chain::bond_lengths(&native.positions).collect();
        for (i, length) in bonds_nm.iter().enumerate() {
            require!(
                (0.25..0.45).contains(length),
                "Cα atoms {i} and {} of the native structure (from 0) are {length:.3} nm apart, \
                 not about 0.38; give one unbroken chain, in nm",
                i + 1
            );
        }
        let mut contacts = ContactMap::empty(native.positions.len())?;
        let mut n_contacts = 0;
        for (i, j) in set_bits(native.map.words().iter().copied()).map(pairs::residues) {
            if i - j >= MIN_SEPARATION {
                contacts.flip(i, j);
                n_contacts += 1;
            }
        }
        require!(
            n_contacts > 0,
            "the native structure has no contact between residues 3 or more apart, so nothing \
             folds; give the folded structure"
        );
        Ok(Self {
            extended: image(chain::extended(bonds_nm.iter().copied()), 0.0)?,
            native,
            contacts,
            n_contacts,
            bonds_nm,
        })
    }

    pub(super) fn n_residues(&self) -> usize {
        self.native.positions.len()
    }

    /// Whether `image` has native bond lengths, no clash, and, once half folded, the native hand.
    pub(super) fn is_sound(&self, image: &Image, buffer: &mut SquaredDistances) -> bool {
        let chain = &image.positions;
        let mut bonds = chain::bond_lengths(chain).zip(&self.bonds_nm);
        let squares = buffer.of(chain);
        for i in 1..chain.len() {
            squares[pairs::index(i, i - 1)] = f32::INFINITY;
        }
        let clashes = squares.iter().filter(|&&square| square < CLASH_NM.powi(2));
        clashes.count() == 0
            && bonds.all(|(length, native)| (length - native).abs() < BOND_TOLERANCE_NM)
            && !(image.q > HANDED_Q && chain::is_mirrored(chain, &self.native.positions))
    }
}
