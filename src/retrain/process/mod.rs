//! Gaussian process regression, which knows nothing of networks or fleets. Equation numbers are those of Rasmussen and
//! Williams, "Gaussian Processes for Machine Learning" (2006).

mod curve;
mod interpolant;
mod kernel;
mod posterior;
#[cfg(test)]
mod tests;
mod tiling;
mod tuning;

pub use curve::Curve;
pub use interpolant::Interpolant;
pub use kernel::{Kernel, Sites};
pub use posterior::{Design, Hyperprior, Posterior, Query, is_outlier};
pub use tiling::{TILE_POINTS, Tiling};
pub use tuning::{Sample, tune};
