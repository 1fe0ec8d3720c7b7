//! Seeded damage to valid input.

use fastrand::Rng;

const TOKENS: [&str; 10] = [
    "\r\n",
    "\r\n\r\n",
    "Content-Length: ",
    "99999999999999999999",
    "\\u",
    "\\ud800",
    "%00",
    "\"\\",
    ":0:0",
    "🦀",
];

/// The seeds of one fuzz test: 2,000, or as many as `WARDEN_FUZZ_CASES` says.
pub fn fuzz_seeds() -> std::ops::Range<u64> {
    0..std::env::var("WARDEN_FUZZ_CASES").map_or(2000, |count| count.parse().expect("a number"))
}

/// Replaces, repeats or removes a few bytes.
pub fn damage(rng: &mut Rng, bytes: &mut Vec<u8>) {
    let start = rng.usize(..=bytes.len());
    let span = start..bytes.len().min(start + rng.usize(..12));
    let new = match rng.u8(..4) {
        0 => TOKENS[rng.usize(..TOKENS.len())].into(),
        1 => bytes[span.clone()].repeat(rng.usize(..60)),
        2 => span.clone().map(|_| rng.u8(..)).collect(),
        _ => Vec::new(),
    };
    bytes.splice(span, new);
}
