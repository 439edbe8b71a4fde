// Iterator chains, which Rust inlines many levels deep.
use std::hint::black_box;

mod numbers {
    pub struct Sieve(pub u64);

    impl Sieve {
        #[inline(always)]
        pub fn keeps(&self, n: u64) -> bool {
            std::hint::black_box(n) % self.0 != 0
        }
    }

    #[inline(never)]
    pub fn total(sieve: &Sieve, limit: u64) -> u64 {
        (0..limit).filter(|&n| sieve.keeps(n)).map(|n| n * n).sum()
    }
}

fn main() {
    black_box(numbers::total(&numbers::Sieve(black_box(3)), black_box(1000)));
}
