//! Thermal kicks, from one xoshiro128+ generator (Blackman and Vigna) in each lane.
//!
//! The kicks are uniform. A velocity is the sum of many of them, so only their variance matters
//! (Dünweg and Paul, Int. J. Mod. Phys. C 2, 817, 1991).

use pulp::Simd;

use super::real::{Lanes, Real, Vector};

/// The variance of each component of [`Noise::vector`].
pub(super) const VARIANCE: f32 = 1.0 / 12.0;

#[derive(Clone, Copy)]
pub(super) struct Noise<S: Simd> {
    simd: S,
    state: [S::u32s; 4],
}

impl<S: Simd> Noise<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let state = [simd.splat_u32s(1); 4];
        Self { simd, state }
    }

    #[inline(always)]
    pub fn seed(&mut self, lane: usize, seed: [u32; 4]) {
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut self.state);
        for (index, word) in seed.into_iter().enumerate() {
            words[index * S::U32_LANES + lane] = word;
        }
    }

    /// Three components, each uniform between −½ and ½, from the best 30 bits of one draw.
    #[inline(always)]
    pub fn vector(&mut self) -> Vector<Lanes<S>> {
        let (simd, [a, b, c, d]) = (self.simd, self.state);
        let (ac, bd) = (simd.xor_u32s(a, c), simd.xor_u32s(b, d));
        self.state = [
            simd.xor_u32s(a, bd),
            simd.xor_u32s(b, ac),
            simd.xor_u32s(ac, self.left(b, 9)),
            simd.or_u32s(self.left(bd, 11), self.right(bd, 21)),
        ];
        let draw = simd.add_u32s(a, d);
        Vector(
            self.uniform(self.right(draw, 9)),
            self.uniform(self.left(draw, 1)),
            self.uniform(self.left(draw, 11)),
        )
    }

    /// The ten bits that lie at the top of a mantissa make one of 1,024 numbers between 1 and 2.
    #[inline(always)]
    fn uniform(&self, words: S::u32s) -> Lanes<S> {
        let simd = self.simd;
        let mantissa = simd.and_u32s(words, simd.splat_u32s(0x3ff << 13));
        let bits = simd.or_u32s(mantissa, simd.splat_u32s(1.0_f32.to_bits()));
        let value = Lanes(simd, simd.transmute_f32s_u32s(bits));
        value - value.constant(1.5 - 0.5 / 1024.0)
    }

    #[inline(always)]
    fn left(&self, words: S::u32s, bits: u32) -> S::u32s {
        self.simd
            .wrapping_dyn_shl_u32s(words, self.simd.splat_u32s(bits))
    }

    #[inline(always)]
    fn right(&self, words: S::u32s, bits: u32) -> S::u32s {
        self.simd
            .wrapping_dyn_shr_u32s(words, self.simd.splat_u32s(bits))
    }
}
