//! Ways to spend less time waiting for memory.

use bytemuck::Zeroable;

/// Starts loading `items[index]` into the cache. An index out of range is harmless.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and changes nothing that a program can observe.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// A copy of `items` with no spare room. Shrinking in place would break up the huge page that it
/// lies in.
pub fn exact<T: Copy>(items: &[T]) -> Vec<T> {
    items.to_vec()
}

/// The first `count` items of a buffer that is used again and again, whatever they hold.
#[inline(always)]
pub fn first<T: Zeroable + Copy>(buffer: &mut Vec<T>, count: usize) -> &mut [T] {
    if buffer.len() < count {
        buffer.resize(count, T::zeroed());
    }
    &mut buffer[..count]
}
