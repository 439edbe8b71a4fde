//! Formats, splits, groups and sorts through deeply inlined iterators, for the seconds given.
use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

fn main() {
    let seconds: f64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let start = Instant::now();
    while start.elapsed().as_secs_f64() < seconds {
        let text: String = (0..2000).map(|i| format!("item{} ", i * 7919 % 1000)).collect();
        let mut counts: HashMap<&str, usize> = HashMap::new();
        text.split_whitespace().for_each(|word| *counts.entry(word).or_default() += 1);
        let mut pairs: Vec<_> = counts.iter().map(|(word, n)| (word.to_uppercase(), n)).collect();
        pairs.sort_by(|a, b| b.0.cmp(&a.0));
        let digits: BTreeMap<_, usize> = pairs
            .iter()
            .map(|(word, _)| (word, word.chars().filter(char::is_ascii_digit).flat_map(char::to_lowercase).count()))
            .collect();
        std::hint::black_box(digits);
    }
}
