//! The three-way merge.

use fastrand::Rng;
use warden_testkit::fuzz_seeds;
use warden_workspace::{Content, Step, Winner};

/// One line for each character, and `-` for no file.
fn content(lines: &str) -> Content {
    match lines {
        "-" => Content::Absent,
        _ => String::from_iter(lines.chars().flat_map(|it| [it, '\n'])).as_str().into(),
    }
}

#[test]
fn the_winner_decides_only_collisions() {
    // From, to, the target, and the merge where the step wins and where the target does.
    for case in [
        ["abc", "Xbc", "abY", "XbY", "XbY"],
        ["abc", "Xbc", "aYc", "XYc", "XYc"],
        ["abc", "aXc", "aYc", "aXc", "aYc"],
        ["abcd", "XYcd", "aZcW", "XYcW", "XZcW"],
        ["abc", "ac", "aYc", "ac", "aYc"],
        ["ab", "aXb", "aYb", "aXb", "aYb"],
        ["ab", "-", "aY", "-", "aY"],
        ["-", "X", "Y", "X", "Y"],
    ] {
        let [from, to, target, won, lost] = &case.map(content);
        let merged = [Winner::Step, Winner::Target].map(|it| Step { from, to }.apply(target, it));
        assert_eq!(merged.each_ref(), [won, lost], "{case:?}");
    }
}

/// Two sides change, drop and add lines in blocks of their own, between lines that both keep.
#[test]
fn changes_in_different_places_both_survive() {
    for seed in fuzz_seeds() {
        let mut rng = Rng::with_seed(seed);
        // By the bits of the index: with the first side's changes, and with the second's.
        let mut texts: [String; 4] = Default::default();
        for block in 0..rng.usize(1..8) {
            let side = rng.usize(1..3);
            let [old, new] = ["old", "new"].map(|age| {
                String::from_iter((0..rng.usize(..3)).map(|at| format!("{age} {block} {at}\n")))
            });
            for (sides, text) in texts.iter_mut().enumerate() {
                *text += &format!("{}kept {block}\n", if sides & side == 0 { &old } else { &new });
            }
        }
        let [base, ours, theirs, both] = &texts.each_ref().map(|it| Content::from(&**it));
        let crlf = Content::from(&*texts[2].replace('\n', "\r\n"));
        let (step, back) = (Step { from: base, to: ours }, Step { from: ours, to: base });
        for winner in [Winner::Step, Winner::Target] {
            assert_eq!(step.apply(theirs, winner), *both, "seed {seed}");
            assert_eq!(step.apply(both, winner), *both, "seed {seed}");
            assert_eq!(back.apply(both, winner), *theirs, "seed {seed}");
            assert!(step.apply(&crlf, winner).is_like(both), "seed {seed}");
        }
        assert!(step.is_in(both), "seed {seed}");
        assert_eq!(step.is_in(theirs), base == ours, "seed {seed}");
    }
}

/// Few distinct lines make diffs ambiguous, and collisions common.
#[test]
fn any_merge_has_the_winner_s_new_lines_and_invents_none() {
    for seed in fuzz_seeds() {
        let mut rng = Rng::with_seed(seed);
        let texts = ["abc", "abcX", "abcY"].map(|letters| {
            String::from_iter(
                (0..rng.usize(..8))
                    .filter_map(|_| rng.choice(letters.as_bytes()))
                    .map(|it| *it as char),
            )
        });
        let [from, to, target] = &texts.each_ref().map(|it| content(it));
        for (winner, side, mark) in [(Winner::Step, 1, "X"), (Winner::Target, 2, "Y")] {
            let merged = Step { from, to }.apply(target, winner).text().expect("a text");
            assert_eq!(
                merged.matches(mark).count(),
                texts[side].matches(mark).count(),
                "{texts:?}"
            );
            assert!(
                merged.lines().all(|it| it.len() == 1 && texts[1..].concat().contains(it)),
                "{texts:?}"
            );
        }
    }
}
