//! One conformation of a path, and the protein whose path it is.

use super::chain;
use crate::Topology;
use crate::error::require;
use crate::hops::RevisedHops;
use crate::maps::{CUTOFF_NM, ContactMap, set_bits};
use crate::pairs::{self, SquaredDistances};
use crate::{Point, Result, metric, simd};

/// How far a sound chain's bonds are from the native ones at most.
const BOND_TOLERANCE_NM: f64 = 0.025;
/// How close a sound chain's residues come at most, neighbours aside.
const CLASH_NM: f32 = 0.36;
/// Above this Q a chain is folded enough to have a hand.
const HANDED_Q: f64 = 0.5;
/// The distance between the straight strands of several chains.
const STRAND_GAP_NM: f32 = 2.0;

/// A conformation with its own contact map.
#[derive(Debug, Clone)]
pub(super) struct Image {
    pub(super) positions: Vec<Point>,
    pub(super) map: ContactMap,
    pub(super) hops: RevisedHops,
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
            sch: metric::sch_of_like(self.hops.matrix(), other.hops.matrix()),
            q: (self.q - other.q).abs(),
        }
    }

    /// Brings the hops and Q up to date with the map.
    pub(super) fn describe(&mut self, protein: &Protein) {
        self.hops.follow(&self.map);
        self.q = protein.contacts.share_in(&self.map);
    }

    /// Brings the map up to date with the positions.
    pub(super) fn measure(&mut self, buffer: &mut SquaredDistances) {
        self.map.measure(&self.positions, CUTOFF_NM, buffer);
    }
}

/// Some of the contacts of the native structure.
#[derive(Debug, Clone)]
pub(super) struct Contacts {
    pub(super) pairs: Vec<(usize, usize)>,
    map: ContactMap,
}

impl Contacts {
    fn new(n: usize, pairs: impl Iterator<Item = (usize, usize)>) -> Result<Self> {
        let (pairs, mut map): (Vec<_>, _) = (pairs.collect(), ContactMap::empty(n)?);
        pairs.iter().for_each(|&(i, j)| map.toggle(i, j));
        Ok(Self { pairs, map })
    }

    fn share_in(&self, map: &ContactMap) -> f64 {
        let words = map.words().iter().zip(self.map.words());
        let formed: u32 = words.map(|(own, native)| (own & native).count_ones()).sum();
        f64::from(formed) / self.pairs.len().max(1) as f64
    }
}

/// The two ends of every path.
#[derive(Debug, Clone)]
pub(super) struct Protein {
    pub(super) native: Image,
    /// Each chain as a straight strand. Links allow none.
    pub(super) extended: Option<Image>,
    /// The pairs that are three or more bonds apart.
    pub(super) free: ContactMap,
    /// Those of them that touch in the native structure, and are ordered.
    pub(super) contacts: Contacts,
    /// Those that touch and have a disordered residue.
    pub(super) loose: Contacts,
    bonds_nm: Vec<([usize; 2], f64)>,
    /// The ordered residues of each chain, and the native contacts within it.
    folds: Vec<(Vec<usize>, Contacts)>,
}

impl Protein {
    pub(super) fn new(native: &[Point], topology: &Topology) -> Result<Self> {
        let n = native.len();
        let empty = topology.empty_map(n)?;
        pairs::check_frames(native, n)?;
        let image = |positions: Vec<Point>, q| {
            let mut map = empty.clone();
            map.measure(&positions, CUTOFF_NM, &mut SquaredDistances::default());
            Image {
                hops: RevisedHops::of(&map),
                positions,
                map,
                q,
            }
        };
        let measure = |[i, j]: [usize; 2]| ([i, j], chain::distance(native[i], native[j]));
        let bonds_nm: Vec<_> = topology.bonds(n).map(measure).collect();
        let (backbone, links) = bonds_nm.split_at(bonds_nm.len() - topology.links(n).len());
        for ([i, j], length) in backbone {
            require!(
                (0.25..0.45).contains(length),
                "Cα atoms {i} and {j} of the native structure (from 0) are {length:.3} nm apart, \
                 not about 0.38; give unbroken chains, in nm"
            );
        }
        for ([i, j], length) in links {
            require!(
                (0.25..f64::from(CUTOFF_NM)).contains(length),
                "the linked Cα atoms {i} and {j} of the native structure (from 0) are \
                 {length:.3} nm apart, which no disulfide spans; leave the link out"
            );
        }
        let (folded, free) = (image(native.to_vec(), 1.0), topology.free_pairs(n)?);
        let mut is_ordered = vec![true; n];
        topology
            .disordered
            .iter()
            .for_each(|&i| is_ordered[i] = false);
        let touching = |ordered: bool| {
            let words = folded.map.words().iter().zip(free.words());
            let pairs = set_bits(words.map(|(native, free)| native & free)).map(pairs::residues);
            Contacts::new(
                n,
                pairs.filter(|&(i, j)| (is_ordered[i] && is_ordered[j]) == ordered),
            )
        };
        let (contacts, loose) = (touching(true)?, touching(false)?);
        require!(
            !contacts.pairs.is_empty(),
            "the native structure has no contact between residues 3 or more apart, so nothing \
             folds; give the folded structure"
        );
        let folds = topology.chains(n).into_iter().map(|chain| {
            let pairs = contacts.pairs.iter().copied();
            let own = Contacts::new(
                n,
                pairs.filter(|(i, j)| chain.contains(i) && chain.contains(j)),
            )?;
            Ok((chain.filter(|&i| is_ordered[i]).collect(), own))
        });
        Ok(Self {
            folds: folds.collect::<Result<_>>()?,
            extended: links
                .is_empty()
                .then(|| image(strands(native, topology), 0.0)),
            native: folded,
            free,
            contacts,
            loose,
            bonds_nm,
        })
    }

    pub(super) fn n_residues(&self) -> usize {
        self.native.positions.len()
    }

    /// Whether `image` has native bond lengths, no clash, and the native hand in each chain that is
    /// half folded.
    pub(super) fn is_sound(&self, image: &Image, buffer: &mut SquaredDistances) -> bool {
        let (positions, native) = (&image.positions, &self.native.positions);
        let squares = buffer.of(positions);
        for &([i, j], _) in &self.bonds_nm {
            squares[pairs::index(i, j)] = f32::INFINITY;
        }
        let clashes = simd::vectorised(
            #[inline(always)]
            || {
                squares
                    .iter()
                    .fold(false, |any, &square| any | (square < CLASH_NM.powi(2)))
            },
        );
        !clashes
            && self.bonds_nm.iter().all(|&([i, j], length)| {
                (chain::distance(positions[i], positions[j]) - length).abs() < BOND_TOLERANCE_NM
            })
            && !self.folds.iter().any(|(residues, contacts)| {
                contacts.share_in(&image.map) > HANDED_Q
                    && chain::is_mirrored(positions, native, residues)
            })
    }
}

/// The chains as straight strands, side by side.
fn strands(native: &[Point], topology: &Topology) -> Vec<Point> {
    let chains = topology.chains(native.len()).into_iter().enumerate();
    let strands = chains.flat_map(|(number, residues)| {
        let strand = chain::extended(chain::bond_lengths(&native[residues])).into_iter();
        strand.map(move |[x, y, z]| [x, y + STRAND_GAP_NM * number as f32, z])
    });
    strands.collect()
}
