//! Numerical building blocks: small factorisations, vectorised loops and distributions.

pub mod cholesky;
pub mod distributions;
pub mod elimination;
pub mod forward;
pub mod simd;
pub(crate) mod sparse;
pub(crate) mod strips;

/// A variable whose residual variance is below this share of its own is a linear function of
/// the others.
pub const COLLINEAR: f64 = 1e-11;
