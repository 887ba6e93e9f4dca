//! Thermal kicks, from one xoshiro128+ generator (Blackman and Vigna) in each lane.
//!
//! The kicks are uniform. A velocity is the sum of hundreds of them, so only their variance
//! matters (Dünweg and Paul, Int. J. Mod. Phys. C 2, 817, 1991).

use pulp::Simd;
use rand::RngExt;

use super::real::{Lanes, Real, Vector};
use crate::rng::Generator;

/// The variance of each component of [`Noise::vector`].
pub(super) const VARIANCE: f32 = 1.0 / 12.0;

#[derive(Clone, Copy)]
pub(super) struct Noise<S: Simd> {
    simd: S,
    state: [S::u32s; 4],
}

impl<S: Simd> Noise<S> {
    /// Seeds each lane from its own generator.
    #[inline(always)]
    pub fn new(simd: S, generators: &mut [Generator]) -> Self {
        let mut state = [simd.splat_u32s(0); 4];
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut state);
        for (index, word) in words.iter_mut().enumerate() {
            *word = generators[index % S::U32_LANES].random();
        }
        Self { simd, state }
    }

    /// Three components, each uniform between −½ and ½.
    #[inline(always)]
    pub fn vector(&mut self) -> Vector<Lanes<S>> {
        Vector(self.uniform(), self.uniform(), self.uniform())
    }

    #[inline(always)]
    fn uniform(&mut self) -> Lanes<S> {
        let (simd, [a, b, c, d]) = (self.simd, self.state);
        let (ac, bd) = (simd.xor_u32s(a, c), simd.xor_u32s(b, d));
        self.state = [
            simd.xor_u32s(a, bd),
            simd.xor_u32s(b, ac),
            simd.xor_u32s(ac, self.left(b, 9)),
            simd.or_u32s(self.left(bd, 11), self.right(bd, 21)),
        ];
        // The best 23 bits become the mantissa of a number between 1 and 2.
        let mantissa = self.right(simd.add_u32s(a, d), 9);
        let bits = simd.or_u32s(mantissa, simd.splat_u32s(1.0_f32.to_bits()));
        let value = Lanes(simd, simd.transmute_f32s_u32s(bits));
        value - value.constant(1.5)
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
