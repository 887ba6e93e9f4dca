//! The distinct maps in a stream of frames, and the pairs of them that are one flip apart.

use std::sync::OnceLock;

use indexmap::IndexMap;
use rand::RngExt;
use rayon::prelude::*;

use super::sieve::Sieve;
use crate::error::require;
use crate::maps::{ContactMap, ContactMaps, set_bits};
use crate::{Error, Interrupt, Result, pairs, rng, simd};

/// Pairs closer along the chain than this do not tell maps apart.
const MIN_SEPARATION: usize = 3;
/// Node numbers must fit the signed 32-bit indices of sparse matrices.
const MAX_NODES: usize = i32::MAX as usize;
const MAPS_PER_TASK: usize = 512;

type Fingerprint = u128;

/// How often and how early a map was seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Visits {
    /// The number of frames that have the map.
    pub count: u64,
    /// The first of them, counted through everything that was added.
    pub first: u64,
}

/// Numbers the distinct maps of a stream in the order of their first visits.
///
/// A map is kept as the XOR of a random 128-bit key for each of its contacts (Zobrist hashing).
/// So memory does not grow with the chain, and one XOR gives the fingerprint of a neighbour. Two
/// given maps are mistaken for each other with probability 2⁻¹²⁸.
///
/// ```
/// use foldhop_core::{Interrupt, maps::ContactMaps, network::UniqueMaps};
///
/// // Four residues, of which only the pair (3, 0), at bit 3, is far enough apart to count.
/// let frames = ContactMaps::from_words(&[0b0000, 0b1000, 0b0001][..], 4)?;
/// let (mut unique, interrupt) = (UniqueMaps::new(4)?, Interrupt::default());
/// assert_eq!(unique.add(&frames, &interrupt)?, [0, 1, 0]);
/// assert_eq!(unique.manifold_edges(&frames.slice(0..2), &interrupt)?, [[0, 1]]);
/// # Ok::<(), foldhop_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct UniqueMaps {
    identifying: ContactMap,
    keys: Vec<Fingerprint>,
    nodes: IndexMap<Fingerprint, Visits, foldhash::fast::FixedState>,
    /// Of the nodes, made when edges are first sought: nearly every neighbour of a map is absent.
    sieve: OnceLock<Sieve>,
    n_frames: u64,
}

impl UniqueMaps {
    /// An empty set for a chain of `n_residues`.
    pub fn new(n_residues: usize) -> Result<Self> {
        let mut identifying = ContactMap::empty(n_residues)?;
        for i in MIN_SEPARATION..n_residues {
            (0..=i - MIN_SEPARATION).for_each(|j| identifying.toggle(i, j));
        }
        let mut generator = rng::stream(0, 0);
        Ok(Self {
            identifying,
            keys: (0..pairs::count(n_residues))
                .map(|_| generator.random())
                .collect(),
            nodes: IndexMap::default(),
            sieve: OnceLock::new(),
            n_frames: 0,
        })
    }

    /// Counts the next `frames`, and returns the node of each.
    pub fn add(&mut self, frames: &ContactMaps<&[u64]>, interrupt: &Interrupt) -> Result<Vec<u32>> {
        self.check_chain(frames)?;
        if self.nodes.len() + frames.len() > MAX_NODES {
            return Err(Error::Limit(format!(
                "a network holds at most {MAX_NODES} maps; use a stride"
            )));
        }
        let fingerprints: Vec<_> = (0..frames.len())
            .into_par_iter()
            .with_min_len(MAPS_PER_TASK)
            .map(|frame| self.fingerprint(frames.at(frame)))
            .collect();
        interrupt.check()?;
        self.sieve.take();
        Ok(fingerprints.into_iter().map(|f| self.visit(f)).collect())
    }

    /// The visits of every node in turn.
    pub fn visits(&self) -> impl ExactSizeIterator<Item = Visits> {
        self.nodes.values().copied()
    }

    /// The edges `[fewer, node]` from the node of each of `maps` to the nodes that lack exactly one
    /// of its contacts. Passing each node's map once, in any batches, gives each edge once.
    ///
    /// The work is one look-up for each contact, however many nodes there are.
    pub fn manifold_edges(
        &self,
        maps: &ContactMaps<&[u64]>,
        interrupt: &Interrupt,
    ) -> Result<Vec<[u32; 2]>> {
        self.check_chain(maps)?;
        let sieve = self
            .sieve
            .get_or_init(|| Sieve::new(self.nodes.keys().copied()));
        let batches = (0..maps.len())
            .into_par_iter()
            .step_by(MAPS_PER_TASK)
            .map(|start| {
                interrupt.check()?;
                let batch = maps.slice(start..maps.len().min(start + MAPS_PER_TASK));
                simd::vectorised(
                    #[inline(always)]
                    || self.edges_below(&batch, sieve),
                )
            });
        Ok(batches.collect::<Result<Vec<_>>>()?.concat())
    }

    #[inline(always)]
    fn edges_below(&self, maps: &ContactMaps<&[u64]>, sieve: &Sieve) -> Result<Vec<[u32; 2]>> {
        let mut edges = Vec::new();
        let mut keys = vec![0; self.keys.len()];
        for map in maps.iter() {
            let (mut whole, mut n_keys) = (0, 0);
            self.for_each_key(map, |key| {
                whole ^= key;
                keys[n_keys] = key;
                n_keys += 1;
            });
            let Some(node) = self.nodes.get_index_of(&whole) else {
                return Err(Error::Input(
                    "edges were sought of a map that was never added".into(),
                ));
            };
            for neighbour in keys[..n_keys].iter().map(|key| whole ^ key) {
                if sieve.may_hold(neighbour) {
                    let fewer = self.nodes.get_index_of(&neighbour);
                    edges.extend(fewer.map(|fewer| [fewer as u32, node as u32]));
                }
            }
        }
        Ok(edges)
    }

    fn visit(&mut self, fingerprint: Fingerprint) -> u32 {
        let entry = self.nodes.entry(fingerprint);
        let (node, first) = (entry.index(), self.n_frames);
        entry.or_insert(Visits { count: 0, first }).count += 1;
        self.n_frames += 1;
        node as u32
    }

    fn fingerprint(&self, map: ContactMap<&[u64]>) -> Fingerprint {
        let mut whole = 0;
        self.for_each_key(map, |key| whole ^= key);
        whole
    }

    #[inline(always)]
    fn for_each_key(&self, map: ContactMap<&[u64]>, mut take: impl FnMut(Fingerprint)) {
        let words = map.words().iter().zip(self.identifying.words());
        set_bits(words.map(|(word, mask)| word & mask)).for_each(|pair| take(self.keys[pair]));
    }

    fn check_chain(&self, maps: &ContactMaps<&[u64]>) -> Result<()> {
        let (given, expected) = (maps.n_residues(), self.identifying.n_residues());
        require!(
            given == expected,
            "the maps must be of one chain, but have {given} and {expected} residues"
        );
        Ok(())
    }
}
