//! The ceilings of `benches/limits.py`: each kernel's inner step on registers and the first cache alone.
//!
//! It prints a step and its seconds on each line.

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::asm;
    use std::arch::x86_64::*;
    use std::time::Instant;

    const CHAINS: usize = 16;
    const TURNS: usize = 200_000;

    /// Hides a value from the optimiser at no cost.
    macro_rules! opaque {
        ($value:expr) => {{
            let mut value = $value;
            // SAFETY: the template holds no instruction.
            unsafe { asm!("/* {} */", inout(zmm_reg) value, options(nomem, nostack)) };
            value
        }};
    }

    /// Times independent chains of one step, so that latency plays no part.
    macro_rules! time {
        ($name:literal, $zero:expr, |$sum:ident, $a:ident, $b:ident| $step:expr) => {{
            let mut best = f64::INFINITY;
            for _ in 0..50 {
                let (mut sums, mut $a, mut $b) = ([$zero; CHAINS], $zero, $zero);
                let start = Instant::now();
                for _ in 0..TURNS {
                    for chain in &mut sums {
                        ($a, $b) = (opaque!($a), opaque!($b));
                        let $sum = *chain;
                        *chain = opaque!($step);
                    }
                }
                best = best.min(start.elapsed().as_secs_f64());
            }
            println!("{}\t{}", $name, best / (CHAINS * TURNS) as f64);
        }};
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vpopcntdq")]
    pub fn measure() {
        let (integers, singles) = (_mm512_setzero_si512(), _mm512_setzero_ps());
        let entry = std::hint::black_box(&integers);
        time!("load, add", integers, |sum, a, b| {
            // SAFETY: the pointer comes from a live reference.
            _mm512_add_epi32(sum, unsafe { std::ptr::read_volatile(entry) })
        });
        time!("add, minimum", integers, |sum, a, b| {
            _mm512_min_epu8(sum, _mm512_adds_epu8(a, b))
        });
        time!("xor, bit count, add", integers, |sum, a, b| {
            _mm512_add_epi64(sum, _mm512_popcnt_epi64(_mm512_xor_si512(a, b)))
        });
        time!("subtract, multiply-add", singles, |sum, a, b| {
            let gap = _mm512_sub_ps(a, b);
            _mm512_fmadd_ps(gap, gap, sum)
        });
        time!("multiply-add", _mm512_setzero_pd(), |sum, a, b| {
            _mm512_fmadd_pd(a, b, sum)
        });
    }
}

fn main() -> Result<(), &'static str> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vpopcntdq") {
        // SAFETY: the processor has these features.
        unsafe { avx512::measure() };
        return Ok(());
    }
    Err("the ceilings are those of AVX-512 with VPOPCNTDQ, which this processor lacks")
}
