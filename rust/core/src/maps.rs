//! Contact maps, packed at one bit a pair.
//!
//! Bit `p % 64` of word `p / 64` belongs to the pair at position `p` of the order in
//! [`pairs`]. The bits past the last pair are zero, so equal maps have equal words.
//!
//! A map may be of several chains, one after another. Its breaks are the positions of the first
//! residue of each chain after the first.

use std::ops::Range;

use rayon::prelude::*;

use crate::error::require;
use crate::pairs::{self, SquaredDistances};
use crate::{Interrupt, Point, Result, simd};

/// The usual contact cutoff between Cα atoms.
pub const CUTOFF_NM: f32 = 0.8;
/// Pairs of one chain that are closer along it than this are in contact in every conformation.
pub const MIN_SEPARATION: usize = 3;

/// The number of words in one map.
pub const fn word_count(n_residues: usize) -> usize {
    pairs::count(n_residues).div_ceil(64)
}

/// One contact map, which owns its words or borrows them from [`ContactMaps`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ContactMap<Words = Vec<u64>> {
    n_residues: usize,
    words: Words,
    breaks: Option<Words>,
}

impl ContactMap {
    /// The map without any contact.
    pub fn empty(n_residues: usize) -> Result<Self> {
        pairs::check_length(n_residues)?;
        Ok(Self {
            n_residues,
            words: vec![0; word_count(n_residues)],
            breaks: None,
        })
    }

    /// The map of every pair that can part: in two chains, or [`MIN_SEPARATION`] or more apart.
    pub fn nonlocal(n_residues: usize, breaks: &[u64]) -> Result<Self> {
        let mut map = Self::empty(n_residues)?.with_breaks(breaks.to_vec())?;
        for chain in chains(n_residues, breaks) {
            for i in chain.clone() {
                let first_local = (i + 1).saturating_sub(MIN_SEPARATION).max(chain.start);
                (0..first_local).for_each(|j| map.toggle(i, j));
            }
        }
        Ok(map)
    }

    /// The map of the pairs of `frame` that are closer than `cutoff_nm`.
    pub fn from_positions(frame: &[Point], cutoff_nm: f32) -> Result<Self> {
        pairs::check_frames(frame, frame.len())?;
        check_cutoff(cutoff_nm)?;
        let mut map = Self::empty(frame.len())?;
        map.measure(frame, cutoff_nm, &mut SquaredDistances::default());
        Ok(map)
    }

    /// Overwrites the map with that of `frame`, a chain of the same length, without allocating.
    pub(crate) fn measure(
        &mut self,
        frame: &[Point],
        cutoff_nm: f32,
        buffer: &mut SquaredDistances,
    ) {
        pack_frames(frame, self.n_residues, cutoff_nm, buffer, &mut self.words);
    }

    /// Makes or breaks the contact of the distinct residues `i` and `j`.
    pub fn flip(&mut self, i: usize, j: usize) -> Result<()> {
        require!(
            i != j && i.max(j) < self.n_residues,
            "({i}, {j}) is not a pair of distinct residues from 0 to below {}",
            self.n_residues
        );
        self.toggle(i, j);
        Ok(())
    }

    /// Overwrites the contacts with those of `other`, a map of the same chains.
    pub(crate) fn copy_from(&mut self, other: &ContactMap<impl AsRef<[u64]>>) {
        self.words.copy_from_slice(other.words());
    }

    /// [`flip`](Self::flip) for a pair that is known to exist.
    pub(crate) fn toggle(&mut self, i: usize, j: usize) {
        let pair = pairs::index(i, j);
        self.words[pair / 64] ^= 1 << (pair % 64);
    }
}

impl<Words: AsRef<[u64]>> ContactMap<Words> {
    /// The same map, of the chains that `breaks` divide the residues into.
    pub fn with_breaks(self, breaks: Words) -> Result<Self> {
        let breaks = checked_breaks(breaks, self.n_residues)?;
        Ok(Self { breaks, ..self })
    }

    /// The first residue of each chain after the first.
    #[inline(always)]
    pub fn breaks(&self) -> &[u64] {
        self.breaks.as_ref().map_or(&[], AsRef::as_ref)
    }

    /// The number of residues.
    #[inline(always)]
    pub fn n_residues(&self) -> usize {
        self.n_residues
    }

    /// The packed bits.
    #[inline(always)]
    pub fn words(&self) -> &[u64] {
        self.words.as_ref()
    }

    /// Whether residues `i` and `j` exist and are in contact. A residue is in contact with itself.
    #[inline]
    pub fn contains(&self, i: usize, j: usize) -> bool {
        i.max(j) < self.n_residues
            && (i == j || {
                let pair = pairs::index(i, j);
                self.words()[pair / 64] >> (pair % 64) & 1 == 1
            })
    }

    /// A copy that owns its words.
    pub fn owned(&self) -> ContactMap {
        ContactMap {
            n_residues: self.n_residues,
            words: self.words().to_vec(),
            breaks: self.breaks.as_ref().map(|breaks| breaks.as_ref().to_vec()),
        }
    }
}

/// The residues of each chain.
pub(crate) fn chains(n_residues: usize, breaks: &[u64]) -> impl Iterator<Item = Range<usize>> {
    let inner = || breaks.iter().map(|&first| first as usize);
    let starts = [0].into_iter().chain(inner());
    starts
        .zip(inner().chain([n_residues]))
        .map(|(start, end)| start..end)
}

fn checked_breaks<Words: AsRef<[u64]>>(breaks: Words, n_residues: usize) -> Result<Option<Words>> {
    let firsts = breaks.as_ref();
    require!(
        chains(n_residues, firsts).all(|chain| !chain.is_empty()),
        "the breaks between chains must rise from 1 to below {n_residues}, unlike {firsts:?}"
    );
    Ok((!firsts.is_empty()).then_some(breaks))
}

/// The positions of the set bits of `words`, in rising order.
#[inline(always)]
pub fn set_bits(words: impl IntoIterator<Item = u64>) -> impl Iterator<Item = usize> {
    words
        .into_iter()
        .enumerate()
        .flat_map(|(position, mut word)| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| 64 * position + word.trailing_zeros() as usize);
                word &= word.wrapping_sub(1);
                bit
            })
        })
}

/// Any number of maps of one chain, in one block of words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ContactMaps<Words = Vec<u64>> {
    n_residues: usize,
    words: Words,
    breaks: Option<Words>,
}

impl ContactMaps {
    /// The maps of consecutive frames of `n_residues` positions each.
    pub fn from_positions(
        positions: &[Point],
        n_residues: usize,
        cutoff_nm: f32,
        interrupt: &Interrupt,
    ) -> Result<Self> {
        let n_frames = pairs::check_frames(positions, n_residues)?;
        check_cutoff(cutoff_nm)?;
        let n_words = word_count(n_residues);
        let batch = (1_usize << 12).div_ceil(n_words);
        let mut words = vec![0; n_frames * n_words];
        words
            .par_chunks_mut(batch * n_words)
            .zip(positions.par_chunks(batch * n_residues))
            .try_for_each_init(SquaredDistances::default, |buffer, (words, frames)| {
                pack_frames(frames, n_residues, cutoff_nm, buffer, words);
                interrupt.check()
            })?;
        Ok(Self {
            n_residues,
            words,
            breaks: None,
        })
    }

    /// Gives up the packed bits.
    pub fn into_words(self) -> Vec<u64> {
        self.words
    }
}

impl<Words: AsRef<[u64]>> ContactMaps<Words> {
    /// Wraps the packed bits of consecutive maps.
    pub fn from_words(words: Words, n_residues: usize) -> Result<Self> {
        pairs::check_length(n_residues)?;
        let n_words = word_count(n_residues);
        let spare_bits = (64 * n_words - pairs::count(n_residues)) as u32;
        let is_map =
            |map: &[u64]| map.len() == n_words && map[n_words - 1].leading_zeros() >= spare_bits;
        require!(
            words.as_ref().chunks(n_words).all(is_map),
            "the words are not packed contact maps of {n_residues} residues"
        );
        Ok(Self {
            n_residues,
            words,
            breaks: None,
        })
    }

    /// The number of residues.
    pub fn n_residues(&self) -> usize {
        self.n_residues
    }

    /// The same maps, of the chains that `breaks` divide the residues into.
    pub fn with_breaks(self, breaks: Words) -> Result<Self> {
        let breaks = checked_breaks(breaks, self.n_residues)?;
        Ok(Self { breaks, ..self })
    }

    /// The first residue of each chain after the first.
    pub fn breaks(&self) -> &[u64] {
        self.breaks.as_ref().map_or(&[], AsRef::as_ref)
    }

    /// The packed bits of all maps.
    pub fn words(&self) -> &[u64] {
        self.words.as_ref()
    }

    /// The number of maps.
    pub fn len(&self) -> usize {
        self.words().len() / word_count(self.n_residues)
    }

    /// Whether there is no map.
    pub fn is_empty(&self) -> bool {
        self.words().is_empty()
    }

    /// The map at `index`, if there is one.
    pub fn get(&self, index: usize) -> Option<ContactMap<&[u64]>> {
        (index < self.len()).then(|| self.at(index))
    }

    /// The map at `index`, which is known to be below [`len`](Self::len).
    #[inline(always)]
    pub(crate) fn at(&self, index: usize) -> ContactMap<&[u64]> {
        let n_words = word_count(self.n_residues);
        ContactMap {
            n_residues: self.n_residues,
            words: &self.words()[index * n_words..][..n_words],
            breaks: self.breaks.as_ref().map(AsRef::as_ref),
        }
    }

    /// Those of the maps in `range` that exist.
    pub fn slice(&self, range: Range<usize>) -> ContactMaps<&[u64]> {
        let (n_words, end) = (word_count(self.n_residues), range.end.min(self.len()));
        ContactMaps {
            n_residues: self.n_residues,
            words: &self.words()[range.start.min(end) * n_words..end * n_words],
            breaks: self.breaks.as_ref().map(AsRef::as_ref),
        }
    }

    /// Every map in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = ContactMap<&[u64]>> {
        (0..self.len()).map(|index| self.at(index))
    }
}

pub(crate) fn check_cutoff(cutoff_nm: f32) -> Result<()> {
    require!(
        cutoff_nm > 0.0 && cutoff_nm.is_finite(),
        "the contact cutoff must be a positive length in nm, not {cutoff_nm}"
    );
    Ok(())
}

fn pack_frames(
    frames: &[Point],
    n_residues: usize,
    cutoff_nm: f32,
    buffer: &mut SquaredDistances,
    words: &mut [u64],
) {
    let limit = cutoff_nm * cutoff_nm;
    simd::vectorised(
        #[inline(always)]
        || {
            let maps = words.chunks_exact_mut(word_count(n_residues));
            for (frame, map) in frames.chunks_exact(n_residues).zip(maps) {
                let (whole, rest) = buffer.of(frame).as_chunks::<64>();
                for (word, squares) in map.iter_mut().zip(whole) {
                    *word = bits_below(squares, limit);
                }
                if let Some(word) = map.get_mut(whole.len()) {
                    *word = bits_below(rest, limit);
                }
            }
        },
    );
}

#[inline(always)]
fn bits_below(values: &[f32], limit: f32) -> u64 {
    let mut flags = [0; 64];
    for (flag, &value) in flags.iter_mut().zip(values) {
        *flag = u8::from(value < limit);
    }
    // The product gathers the lowest bit of eight bytes in its top byte.
    let mut bytes = [0; 8];
    for (byte, &flags) in bytes.iter_mut().zip(flags.as_chunks().0) {
        *byte = (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    }
    u64::from_le_bytes(bytes)
}
