//! The numbers that the force field is written in: one `f64`, or one `f32` for each SIMD lane.

use std::ops::{Add, AddAssign, Div, Mul, Sub, SubAssign};

use pulp::Simd;

/// Lane-wise arithmetic. No lane's result depends on another lane.
pub(crate) trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// `value` in every lane of a number of this kind.
    fn constant(self, value: f32) -> Self;
    /// `self * factor + addend`
    fn times_plus(self, factor: Self, addend: Self) -> Self;
    /// `minuend - self * factor`
    fn times_from(self, factor: Self, minuend: Self) -> Self;
    fn sqrt(self) -> Self;
    fn acos(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// `value` where `self < limit`, and zero elsewhere.
    fn below(self, limit: Self, value: Self) -> Self;
    /// Whether `self < limit` in any lane.
    fn any_below(self, limit: Self) -> bool;

    #[inline(always)]
    fn scaled(self, factor: f32) -> Self {
        self * self.constant(factor)
    }
}

impl Real for f64 {
    fn constant(self, value: f32) -> Self {
        value.into()
    }
    fn times_plus(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }
    fn times_from(self, factor: Self, minuend: Self) -> Self {
        minuend - self * factor
    }
    fn sqrt(self) -> Self {
        self.sqrt()
    }
    fn acos(self) -> Self {
        self.clamp(-1.0, 1.0).acos()
    }
    fn min(self, other: Self) -> Self {
        self.min(other)
    }
    fn max(self, other: Self) -> Self {
        self.max(other)
    }
    fn below(self, limit: Self, value: Self) -> Self {
        if self < limit { value } else { 0.0 }
    }
    fn any_below(self, limit: Self) -> bool {
        self < limit
    }
}

/// One `f32` for each lane of the instruction set `S`.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd>(pub S, pub S::f32s);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn from_fn(simd: S, mut value: impl FnMut(usize) -> f32) -> Self {
        let mut values = simd.splat_f32s(0.0);
        let slots: &mut [f32] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut values));
        for (lane, slot) in slots.iter_mut().enumerate() {
            *slot = value(lane);
        }
        Self(simd, values)
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> f32 {
        bytemuck::cast_slice(std::slice::from_ref(&self.1))[lane]
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: f32) {
        bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.1))[lane] = value;
    }
}

macro_rules! lane_operators {
    ($($name:ident $method:ident $instruction:ident),*) => {$(
        impl<S: Simd> $name for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }
    )*};
}
lane_operators!(Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s, Div div div_f32s);

/// acos(x) / √(1 − x) on [0, 1] to 2e-8, highest power first (Abramowitz and Stegun, 4.4.46).
#[expect(
    clippy::approx_constant,
    reason = "the fitted coefficient is not quite π/2"
)]
const ACOS_SERIES: [f32; 8] = [
    -0.001_262_491,
    0.006_670_09,
    -0.017_088_126,
    0.030_891_88,
    -0.050_174_303,
    0.088_978_99,
    -0.214_598_8,
    1.570_796_3,
];

impl<S: Simd> Real for Lanes<S> {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self(self.0, self.0.splat_f32s(value))
    }
    #[inline(always)]
    fn times_plus(self, factor: Self, addend: Self) -> Self {
        Self(self.0, self.0.mul_add_e_f32s(self.1, factor.1, addend.1))
    }
    #[inline(always)]
    fn times_from(self, factor: Self, minuend: Self) -> Self {
        let Self(simd, value) = self;
        Self(simd, simd.negate_mul_add_e_f32s(value, factor.1, minuend.1))
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0, self.0.sqrt_f32s(self.1))
    }
    #[inline(always)]
    fn acos(self) -> Self {
        let one = self.constant(1.0);
        let size = Self(self.0, self.0.abs_f32s(self.1)).min(one);
        let mut series = self.constant(ACOS_SERIES[0]);
        for &coefficient in &ACOS_SERIES[1..] {
            series = series.times_plus(size, self.constant(coefficient));
        }
        let acute = series * (one - size).sqrt();
        let to_obtuse = acute.times_from(self.constant(2.0), self.constant(std::f32::consts::PI));
        acute + self.below(self.constant(0.0), to_obtuse)
    }
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(self.0, self.0.min_f32s(self.1, other.1))
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(self.0, self.0.max_f32s(self.1, other.1))
    }
    #[inline(always)]
    fn below(self, limit: Self, value: Self) -> Self {
        let simd = self.0;
        let mask = simd.less_than_f32s(self.1, limit.1);
        Self(simd, simd.select_f32s(mask, value.1, simd.splat_f32s(0.0)))
    }
    #[inline(always)]
    fn any_below(self, limit: Self) -> bool {
        let mask = self.0.less_than_f32s(self.1, limit.1);
        self.0.first_true_m32s(mask) < S::F32_LANES
    }
}

/// A vector in space, aligned so that no load straddles two cache lines.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Vector<R>(pub R, pub R, pub R);

impl<R: Real> Vector<R> {
    #[inline(always)]
    pub fn splat(value: R) -> Self {
        Self(value, value, value)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> R {
        let partial = self.1.times_plus(other.1, self.0 * other.0);
        self.2.times_plus(other.2, partial)
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self(
            self.2.times_from(other.1, self.1 * other.2),
            self.0.times_from(other.2, self.2 * other.0),
            self.1.times_from(other.0, self.0 * other.1),
        )
    }

    /// `self + factor * other`
    #[inline(always)]
    pub fn plus(self, factor: R, other: Self) -> Self {
        Self(
            factor.times_plus(other.0, self.0),
            factor.times_plus(other.1, self.1),
            factor.times_plus(other.2, self.2),
        )
    }

    /// `self - factor * other`
    #[inline(always)]
    pub fn minus(self, factor: R, other: Self) -> Self {
        Self(
            factor.times_from(other.0, self.0),
            factor.times_from(other.1, self.1),
            factor.times_from(other.2, self.2),
        )
    }
}

impl<R: Real> Sub for Vector<R> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

impl<R: Real> Mul<R> for Vector<R> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: R) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}

impl<R: Real> AddAssign for Vector<R> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1, self.2 + other.2);
    }
}

impl<R: Real> SubAssign for Vector<R> {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
