//! The kernel for whole hops up to 32, on processors with AVX-512 VNNI.
//!
//! A row's hop count picks a table of its terms against every other count, in 16 bits. One shuffle
//! then looks up two pairs in 16 columns, and one dot product adds them. The rounding of a term is
//! at most 2⁻¹⁷, or 7.7e-6, and none for equal counts.

use std::arch::x86_64::*;

use bytemuck::must_cast;

use super::blocked::{Kernel, PANEL, TILE};
use super::compact::whole;
use crate::simd::{self, Arch};

const MOST_HOPS: usize = 32;
const BLOCK: usize = 256;
const VECTORS: usize = PANEL / 16;
const UNIT: i32 = 1 << 16;

/// `TERMS[a − 1][b − 1]` is the term of hops `a` and `b`, less a half to fit an `i16`.
static TERMS: [__m512i; MOST_HOPS] = {
    let mut terms = [0_i16; MOST_HOPS * MOST_HOPS];
    let mut entry = 0;
    while entry < terms.len() {
        let (a, b) = (
            (entry / MOST_HOPS) as i32 + 1,
            (entry % MOST_HOPS) as i32 + 1,
        );
        let longer = if a > b { a } else { b };
        terms[entry] = (((a - b).abs() * UNIT + longer / 2) / longer - UNIT / 2) as i16;
        entry += 1;
    }
    must_cast(terms)
};

/// Its existence proves that the processor has the instructions.
pub(super) struct Lookup(());

impl Lookup {
    pub(super) fn detect() -> Option<Self> {
        let is_widest = matches!(simd::arch(), Arch::V4(_));
        (is_widest && is_x86_feature_detected!("avx512vnni")).then_some(Self(()))
    }
}

/// Hop counts less one.
#[derive(Clone)]
pub(super) struct Row([u8; BLOCK]);

impl Default for Row {
    fn default() -> Self {
        Self([0; BLOCK])
    }
}

/// Shuffle indices, with a couple of consecutive pairs side by side in each column.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Columns([[[u16; 2]; PANEL]; BLOCK / 2]);

/// The table of a couple's second pair follows that of its first.
const OFFSETS: [u16; 2] = [0, MOST_HOPS as u16];

impl Default for Columns {
    fn default() -> Self {
        Self([[OFFSETS; PANEL]; BLOCK / 2])
    }
}

impl Kernel for Lookup {
    const BLOCK: usize = BLOCK;
    const LONGEST: f32 = MOST_HOPS as f32;
    type Row = Row;
    type Columns = Columns;

    #[inline(always)]
    fn set_row(row: &mut Row, lengths: &[f32]) {
        row.0
            .iter_mut()
            .zip(lengths)
            .for_each(|(index, &hops)| *index = less_one(hops));
    }

    fn set_column(columns: &mut Columns, column: usize, lengths: &[f32]) {
        for (couple, hops) in columns.0.iter_mut().zip(lengths.chunks(2)) {
            for ((index, offset), &hops) in couple[column].iter_mut().zip(OFFSETS).zip(hops) {
                *index = offset + u16::from(less_one(hops));
            }
        }
    }

    fn add_terms(
        &self,
        rows: &[Row],
        columns: &Columns,
        n_pairs: usize,
        sums: &mut [[f64; PANEL]],
    ) {
        let couples = &columns.0[..n_pairs.div_ceil(2)];
        for (rows, sums) in rows.as_chunks().0.iter().zip(sums.as_chunks_mut().0) {
            // SAFETY: `detect` made `self` only after it had found these features.
            unsafe { add_tile(rows, couples, sums) };
        }
    }
}

#[inline(always)]
fn less_one(hops: f32) -> u8 {
    whole(hops).wrapping_sub(1) as u8
}

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
fn add_tile(rows: &[Row; TILE], couples: &[[[u16; 2]; PANEL]], sums: &mut [[f64; PANEL]; TILE]) {
    let mut totals = [[_mm512_set1_epi32(couples.len() as i32 * UNIT); VECTORS]; TILE];
    for (couple, &indices) in couples[..couples.len().min(BLOCK / 2)].iter().enumerate() {
        let indices: [__m512i; VECTORS] = must_cast(indices);
        for (totals, row) in totals.iter_mut().zip(rows) {
            let first = TERMS[usize::from(row.0[2 * couple]) % MOST_HOPS];
            let second = TERMS[usize::from(row.0[2 * couple + 1]) % MOST_HOPS];
            for (total, &index) in totals.iter_mut().zip(&indices) {
                let terms = _mm512_permutex2var_epi16(first, index, second);
                *total = _mm512_dpwssd_epi32(*total, terms, _mm512_set1_epi16(1));
            }
        }
    }
    for (sums, totals) in sums.iter_mut().zip(totals) {
        let totals: [i32; PANEL] = must_cast(totals);
        for column in 0..PANEL {
            sums[column] += f64::from(totals[column]) / f64::from(UNIT);
        }
    }
}
