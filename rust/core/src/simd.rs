//! The vector instructions in use, chosen at run time.

// Kernels are written once and compiled for each instruction set: explicit ones as
// `pulp::WithSimd` for `arch` to dispatch, plain loops as closures for `vectorised`.

use std::sync::LazyLock;

pub(crate) use pulp::Arch;

/// Every instruction set that this processor runs, with its name, from the portable to the widest.
fn available() -> Vec<(&'static str, Arch)> {
    let mut levels = vec![("portable", Arch::Scalar)];
    #[cfg(target_arch = "x86_64")]
    {
        levels.extend(pulp::x86::V3::try_new().map(|simd| ("avx2", Arch::V3(simd))));
        levels.extend(pulp::x86::V4::try_new().map(|simd| ("avx512", Arch::V4(simd))));
    }
    #[cfg(target_arch = "aarch64")]
    levels.extend(pulp::aarch64::Neon::try_new().map(|simd| ("neon", Arch::Neon(simd))));
    levels
}

static CHOSEN: LazyLock<(&str, Arch)> = LazyLock::new(|| {
    let levels = available();
    let wanted = std::env::var("FOLDHOP_SIMD").unwrap_or_default();
    let named = levels.iter().position(|(name, _)| *name == wanted);
    levels[named.unwrap_or(levels.len() - 1)]
});

/// The instruction set in use: the one that `FOLDHOP_SIMD` names, or else the widest available.
#[inline]
pub(crate) fn arch() -> Arch {
    CHOSEN.1
}

/// Runs `kernel`, an `#[inline(always)]` closure, compiled for the instruction set in use.
///
/// Dispatching a closure directly lets it be inferred as `Fn` or `FnMut`. Its body then stays in a
/// shim outside the vector code, and runs several times slower.
#[inline]
pub(crate) fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    arch().dispatch(kernel)
}

/// The name of the instruction set in use.
pub fn name() -> &'static str {
    CHOSEN.0
}

/// `2^x` for `x ≤ 0`, to single precision, in a form that vectorises as libm's does not.
#[inline(always)]
pub(crate) fn exp2_of_negative(x: f32) -> f32 {
    // Products of smaller values would be subnormal, which slows matrix products severely.
    const FLOOR: f32 = -60.0;
    // Adding this leaves the nearest integer in the low bits of the mantissa.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let shifted = x + ROUNDER;
    let r = (x - (shifted - ROUNDER)) * std::f32::consts::LN_2;
    let mut series = 1.0 / 720.0;
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * r + coefficient;
    }
    let value = f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23));
    if x < FLOOR { 0.0 } else { value }
}

/// `ln x` for normal `x > 0`, to single precision, in a form that vectorises.
#[inline(always)]
pub(crate) fn ln(x: f32) -> f32 {
    // x = m · 2^exponent with m from √½ to √2, and ln m = 2 artanh((m − 1) / (m + 1)).
    let exponent = x
        .to_bits()
        .wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits()) as i32
        >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let s = (m - 1.0) / (m + 1.0);
    let z = s * s;
    s * (2.0 + z * (2.0 / 3.0 + z * (2.0 / 5.0 + z * (2.0 / 7.0))))
        + exponent as f32 * std::f32::consts::LN_2
}
