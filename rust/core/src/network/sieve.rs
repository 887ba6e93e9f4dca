//! A Bloom filter of fingerprints, small enough to stay in the processor's cache.

/// About one absent fingerprint in 400 then passes.
const FINGERPRINTS_PER_WORD: usize = 3;

/// Rules out most of the uniformly random numbers that are not in a set, by reading one word.
#[derive(Debug, Clone)]
pub(super) struct Sieve(Vec<u64>);

impl Sieve {
    pub(super) fn new(members: impl ExactSizeIterator<Item = u128>) -> Self {
        let n_words = (members.len() / FINGERPRINTS_PER_WORD).next_power_of_two();
        let mut sieve = Self(vec![0; n_words]);
        for member in members {
            let (word, bits) = sieve.place(member);
            sieve.0[word] |= bits;
        }
        sieve
    }

    #[inline(always)]
    pub(super) fn may_hold(&self, fingerprint: u128) -> bool {
        let (word, bits) = self.place(fingerprint);
        self.0[word] & bits == bits
    }

    #[inline(always)]
    fn place(&self, fingerprint: u128) -> (usize, u64) {
        let bit = |shift: u32| 1 << ((fingerprint >> shift) & 63);
        (
            fingerprint as usize & (self.0.len() - 1),
            bit(32) | bit(40) | bit(48),
        )
    }
}
