//! The two lanes of wasm.

use super::{Kernel, Lanes};
use wide::bytemuck::cast;
use wide::{f64x2, u64x2};

#[inline(always)]
pub(crate) fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<f64x2>()
}

impl Lanes for f64x2 {
    const COUNT: usize = 2;

    #[inline(always)]
    fn splat(value: f64) -> Self {
        // wide's own `splat` is a loop through memory in a build for size, which makes a product several times as slow.
        Self::from_array([value, value])
    }

    #[inline(always)]
    unsafe fn load<const WHOLE: bool>(at: *const f64, _: usize) -> Self {
        // SAFETY: the caller vouches for one value, or two if WHOLE.
        unsafe { if WHOLE { at.cast::<Self>().read_unaligned() } else { Self::from_array([*at, 0.0]) } }
    }

    #[inline(always)]
    unsafe fn store<const WHOLE: bool>(self, at: *mut f64, _: usize) {
        // SAFETY: as in `load`.
        unsafe { if WHOLE { at.cast::<Self>().write_unaligned(self) } else { *at = self.to_array()[0] } }
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        term + self * factor
    }

    #[inline(always)]
    fn sum(self) -> f64 {
        let [even, odd] = self.to_array();
        even + odd
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f64x2::abs(self)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        f64x2::sqrt(self)
    }

    #[inline(always)]
    fn at_least(self, bound: Self) -> Self {
        self.fast_max(bound)
    }

    #[inline(always)]
    fn at_most(self, bound: Self) -> Self {
        self.fast_min(bound)
    }

    #[inline(always)]
    fn if_positive(self, value: Self) -> Self {
        self.simd_gt(Self::ZERO) & value
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        cast(cast::<_, u64x2>(self) << 52)
    }
}
