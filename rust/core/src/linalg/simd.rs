//! Loops compiled for the widest vectors that the processor offers at run time.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};
use std::ops::{Add, Mul, Sub};

/// `f32` or `f64`.
pub trait Real:
    faer::traits::ComplexField
    + Copy
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
{
    fn of(value: f64) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }
}

/// Runs `body` with vector instructions enabled. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// Asks the processor to bring `values` into its cache, where it has a way to.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V2::try_new() {
        for line in values.chunks(64 / size_of::<T>()) {
            simd.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line.as_ptr().cast());
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = values;
}

/// `out -= factor * values`
#[inline(always)]
pub fn subtract_multiple<T: Real>(out: &mut [T], factor: T, values: &[T]) {
    out.iter_mut().zip(values).for_each(|(out, &value)| *out -= factor * value);
}

/// The sum of rows times their `factors`, held in registers. The rows lie `stride` apart.
#[inline(always)]
pub fn combination<T: Real, const W: usize>(factors: &[T], rows: &[T], stride: usize) -> [T; W] {
    let mut sums = [T::of(0.0); W];
    for (k, &factor) in factors.iter().enumerate() {
        let row: &[T; W] = rows[k * stride..].first_chunk().expect("every row is long enough");
        for lane in 0..W {
            sums[lane] += factor * row[lane];
        }
    }
    sums
}

/// The entries that `combine` sums at once.
pub const COMBINED: usize = 16;

/// Writes the `combination` of rows as long as `out`.
#[inline(never)]
pub fn combine(out: &mut [f64], factors: &[f64], rows: &[f64], stride: usize) {
    vectorised(
        #[inline(always)]
        || {
            let Some(last) = out.len().checked_sub(COMBINED) else {
                out.fill(0.0);
                let each = factors.iter().zip(rows.chunks(stride));
                return each.for_each(|(factor, row)| subtract_multiple(out, -factor, row));
            };
            for start in (0..out.len()).step_by(COMBINED) {
                let start = start.min(last);
                let sums = combination::<_, COMBINED>(factors, &rows[start..], stride);
                out[start..][..COMBINED].copy_from_slice(&sums);
            }
        },
    );
}

/// The inner product of long vectors, summed in lanes.
#[inline(always)]
pub fn long_dot(a: &[f64], b: &[f64]) -> f64 {
    const LANES: usize = 8;
    let ((a, last_a), (b, last_b)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + crate::linalg::cholesky::dot(last_a, last_b)
}

/// The natural logarithm of a positive, normal number, in a form that vectorises. It is within
/// a few units in the last place, and the same on every platform.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    // x = 2ᵉ m with m in [√½, √2), and ln m = 2 atanh((m - 1) / (m + 1)).
    let shifted = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits());
    let exponent = f64::from((shifted >> 32) as i32 >> 20);
    let mantissa = f64::from_bits(x.to_bits().wrapping_sub(shifted & 0xfff << 52));
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let mut series = 0.0;
    for odd in [19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * (s * s) + 2.0 / odd;
    }
    exponent * LN_2 + s * series
}

#[cfg(test)]
mod tests {
    #[test]
    fn ln_matches_the_standard_library() {
        for x in (-3000..3000).map(|i| 1.0137_f64.powi(i)).chain([1.0 + 1e-12, 1e-300, 1e300]) {
            assert!((super::ln(x) - x.ln()).abs() <= 1e-15 * x.ln().abs(), "{x}");
        }
    }
}
