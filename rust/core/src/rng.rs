//! Random streams that depend on a seed and a task number, never on the thread that runs them.

use rand::{RngExt, SeedableRng};

/// The generator of every random step. Its output is the same on all platforms.
pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// The generator of task number `task` under `seed`.
pub fn stream(seed: u64, task: u64) -> Generator {
    // Hashing the seed first keeps (seed, task + 1) apart from (seed + 1, task).
    let scrambled: u64 = Generator::seed_from_u64(seed).random();
    Generator::seed_from_u64(scrambled ^ task)
}
