//! Sixteen residues at a time.
//!
//! The width is fixed and the arithmetic unfused, so every instruction set gives the same bits.

use std::array::from_fn;
use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Sub};

use pulp::Simd;

use crate::dynamics::{Lanes, Real};

pub(super) const WIDTH: usize = 16;

/// One value for each of [`WIDTH`] consecutive residues.
pub(super) type Block<T> = [T; WIDTH];

/// Blocks that each lie within one cache line.
pub(super) type Aligned<T> = aligned_vec::AVec<T, aligned_vec::ConstAlign<ALIGNMENT>>;
pub(super) const ALIGNMENT: usize = 64;

/// Single precision to minimise in, and double to check by.
pub(super) trait Precision: Copy + Default + Debug + Into<f64> + Add<Output = Self> {
    /// The part of a block that one instruction takes.
    type Part<S: Simd>: Real;

    fn of(value: f64) -> Self;
    fn spread<S: Simd>(simd: S, value: Self) -> Self::Part<S>;
    fn read<S: Simd>(simd: S, block: &Block<Self>, part: usize) -> Self::Part<S>;
    fn write<S: Simd>(value: Self::Part<S>, block: &mut Block<Self>, part: usize);
}

impl Precision for f32 {
    type Part<S: Simd> = Lanes<S>;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }
    #[inline(always)]
    fn spread<S: Simd>(simd: S, value: Self) -> Lanes<S> {
        Lanes(simd, simd.splat_f32s(value))
    }
    #[inline(always)]
    fn read<S: Simd>(simd: S, block: &Block<Self>, part: usize) -> Lanes<S> {
        Lanes(simd, S::as_simd_f32s(block).0[part])
    }
    #[inline(always)]
    fn write<S: Simd>(value: Lanes<S>, block: &mut Block<Self>, part: usize) {
        S::as_mut_simd_f32s(block).0[part] = value.1;
    }
}

impl Precision for f64 {
    type Part<S: Simd> = f64;

    fn of(value: f64) -> Self {
        value
    }
    fn spread<S: Simd>(_: S, value: Self) -> f64 {
        value
    }
    fn read<S: Simd>(_: S, block: &Block<Self>, part: usize) -> f64 {
        block[part]
    }
    fn write<S: Simd>(value: f64, block: &mut Block<Self>, part: usize) {
        block[part] = value;
    }
}

/// A block with the instruction set that computes on it.
#[derive(Clone, Copy)]
pub(super) struct Wide<S, T>(pub(super) S, pub(super) Block<T>);

/// Evaluates an expression of the named blocks, part by part.
macro_rules! by_parts {
    ($first:ident $(, $others:ident)* => $expression:expr) => {{
        let mut result = $first;
        for part in 0..Wide::<S, T>::PARTS {
            let $first = T::read(result.0, &$first.1, part);
            $(let $others = T::read(result.0, &$others.1, part);)*
            T::write($expression, &mut result.1, part);
        }
        result
    }};
}

impl<S: Simd, T: Precision> Wide<S, T> {
    const PARTS: usize = size_of::<Block<T>>() / size_of::<T::Part<S>>();

    #[inline(always)]
    pub(super) fn splat(simd: S, value: f64) -> Self {
        Self::filled(simd, T::of(value))
    }

    #[inline(always)]
    pub(super) fn filled(simd: S, value: T) -> Self {
        let mut block = Block::default();
        for part in 0..Self::PARTS {
            T::write(T::spread(simd, value), &mut block, part);
        }
        Self(simd, block)
    }

    /// Folds the lanes by halves.
    #[inline(always)]
    pub(super) fn reduce(self, rule: impl Fn(T, T) -> T) -> T {
        let eight: [T; 8] = from_fn(|lane| rule(self.1[lane], self.1[lane + 8]));
        let four: [T; 4] = from_fn(|lane| rule(eight[lane], eight[lane + 4]));
        rule(rule(four[0], four[2]), rule(four[1], four[3]))
    }
}

macro_rules! wide_operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd, T: Precision> $name for Wide<S, T> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let own = self;
                by_parts!(own, other => own.$method(other))
            }
        }
    )*};
}
wide_operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd, T: Precision> Real for Wide<S, T> {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::splat(self.0, value.into())
    }
    #[inline(always)]
    fn times_plus(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }
    #[inline(always)]
    fn times_from(self, factor: Self, minuend: Self) -> Self {
        minuend - self * factor
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        let own = self;
        by_parts!(own => own.sqrt())
    }
    fn acos(self) -> Self {
        let own = self;
        by_parts!(own => own.acos())
    }
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        let own = self;
        by_parts!(own, other => own.min(other))
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        let own = self;
        by_parts!(own, other => own.max(other))
    }
    #[inline(always)]
    fn below(self, limit: Self, value: Self) -> Self {
        let own = self;
        by_parts!(own, limit, value => own.below(limit, value))
    }
    #[inline(always)]
    fn any_below(self, limit: Self) -> bool {
        let mut any = false;
        for part in 0..Self::PARTS {
            any |= T::read(self.0, &self.1, part).any_below(T::read(self.0, &limit.1, part));
        }
        any
    }
}
