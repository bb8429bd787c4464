//! The one list of SIMD levels. A function marked `#[apply(kernel)]` is compiled for each of them,
//! and runs at the best that the CPU has.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};

pub(crate) use macro_rules_attribute::apply;

/// Calls the macro `then` with the name and the CPU features of each level above the baseline, in
/// rising order. ARM64 needs none: NEON is its baseline.
macro_rules! with_levels {
    ($then:path, $($rest:tt)*) => {
        $then! {
            [
                avx2: ["avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt"],
                avx512: [
                    "avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512vpopcntdq",
                    "avx512vbmi2", "gfni", "bmi1", "bmi2", "lzcnt", "popcnt"
                ]
            ]
            $($rest)*
        }
    };
}

macro_rules! define_levels {
    ([$($level:ident: [$($feature:tt),*]),*]) => {
        /// A set of instructions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(non_camel_case_types, reason = "a kernel's versions have the same names")]
        pub enum Level {
            baseline,
            $($level),*
        }

        /// The levels that this CPU has, in rising order.
        static AVAILABLE: LazyLock<Vec<Level>> = LazyLock::new(|| {
            let levels = [
                (Level::baseline, true),
                $(
                    #[cfg(target_arch = "x86_64")]
                    (Level::$level, $(is_x86_feature_detected!($feature))&&*),
                )*
            ];
            levels.iter().filter(|level| level.1).map(|level| level.0).collect()
        });
    };
}

with_levels!(define_levels,);

/// How many of the best levels are passed over. Only tests raise it.
static SKIPPED: AtomicU8 = AtomicU8::new(0);

/// The level at which kernels run. The CPU always has it.
#[inline]
pub fn level() -> Level {
    AVAILABLE[AVAILABLE.len() - 1 - usize::from(SKIPPED.load(Relaxed))]
}

/// Calls `test` once for each level that the CPU has, with the kernels of all threads held to it.
pub fn at_each_level(mut test: impl FnMut()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    for skipped in (0..AVAILABLE.len()).rev() {
        SKIPPED.store(skipped as u8, Relaxed);
        test();
    }
}

/// Compiles a free function for every level. What it calls gains only where it is inlined.
///
/// Each argument is a plain name, without `mut`, and any generics must follow from the arguments.
macro_rules! kernel {
    ($(#[$meta:meta])* $vis:vis fn $name:ident $($rest:tt)*) => {
        $crate::simd::kernel! { @generics [$(#[$meta])* $vis fn $name] [] $($rest)* }
    };
    (
        @generics $head:tt [$($generics:tt)*]
        ($($argument:ident: $type:ty),+ $(,)?) $(-> $output:ty)? $body:block
    ) => {
        $crate::simd::with_levels! {
            $crate::simd::kernel,
            $head [$($generics)* ($($argument: $type),+) $(-> $output)?] ($($argument),+) $body
        }
    };
    (@generics $head:tt [$($generics:tt)*] $next:tt $($rest:tt)*) => {
        $crate::simd::kernel! { @generics $head [$($generics)* $next] $($rest)* }
    };
    (
        [$($level:ident: [$($feature:tt),*]),*]
        $head:tt $signature:tt $arguments:tt $body:block
    ) => {
        $crate::simd::kernel! { @function $head $signature {
            $crate::simd::kernel! { @function [fn baseline] $signature $body }
            $(
                #[cfg(target_arch = "x86_64")]
                $crate::simd::kernel! {
                    @function [$(#[target_feature(enable = $feature)])* fn $level] $signature $body
                }
            )*
            match $crate::simd::level() {
                $(
                    #[cfg(target_arch = "x86_64")]
                    // SAFETY: the CPU has the features of the level in use.
                    $crate::simd::Level::$level => unsafe { $level $arguments },
                )*
                _ => baseline $arguments,
            }
        } }
    };
    (@function [$($head:tt)*] [$($signature:tt)*] $body:block) => {
        $($head)* $($signature)* $body
    };
}

pub(crate) use {kernel, with_levels};
