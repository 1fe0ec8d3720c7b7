//! A three-way merge by lines, in which one side wins every collision.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use crate::Content;

/// Past this a diff gets coarser, and more changes collide.
const DIFF_LIMIT: Duration = Duration::from_millis(500);

/// The change that leads from one content to another.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// Where it starts.
    pub from: &'a Content,
    /// Where it ends.
    pub to: &'a Content,
}

/// Whose lines stay where a step and its target have both changed them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Winner {
    /// The step's.
    Step,
    /// The target's.
    Target,
}

impl Step<'_> {
    /// Makes the same change to another descendant of `from`.
    pub fn apply(self, target: &Content, winner: Winner) -> Content {
        self.merge(target, winner).0
    }

    /// Whether a content has all of this change.
    pub fn is_in(self, target: &Content) -> bool {
        let (merged, collided) = self.merge(target, Winner::Target);
        !collided && merged.is_like(target)
    }

    /// The merged content, and whether anything collided.
    fn merge(self, target: &Content, winner: Winner) -> (Content, bool) {
        if self.from.is_like(self.to) || target.is_like(self.to) {
            return (target.clone(), false);
        } else if self.from.is_like(target) {
            return (self.to.clone(), false);
        }
        let sides = if winner == Winner::Step { [self.to, target] } else { [target, self.to] };
        match (self.from, sides) {
            (Content::Bytes(base), [Content::Bytes(first), Content::Bytes(second)]) => {
                let (merged, collided) = merge_lines(&lines(base), [&lines(first), &lines(second)]);
                (Content::Bytes(merged.into()), collided)
            }
            _ => (sides[0].clone(), true),
        }
    }
}

impl Content {
    /// Whether two known contents differ in line ends at most, as a blob and its checkout can.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bytes(one), Self::Bytes(other)) => {
                one == other || bare(&lines(one)) == bare(&lines(other))
            }
            _ => self == other && *self != Self::Unknown,
        }
    }
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

fn bare<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let strip = |line: &&'a [u8]| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        line.strip_suffix(b"\r").unwrap_or(line)
    };
    lines.iter().map(strip).collect()
}

/// Some lines of the base, and the lines that one side has in their place.
struct Hunk {
    side: usize,
    base: Range<usize>,
    own: Range<usize>,
}

fn hunks(base: &[&[u8]], own: &[&[u8]], side: usize) -> Vec<Hunk> {
    let (base, own, deadline) = (bare(base), bare(own), Some(Instant::now() + DIFF_LIMIT));
    let (mut all, mut at) = (Vec::new(), 0);
    for step in similar::capture_diff_slices_deadline(Algorithm::Patience, &base, &own, deadline) {
        let (tag, old, new) = step.as_tag_tuple();
        let old = at..at + old.len();
        at = old.end;
        if tag == DiffTag::Replace && old.len() == new.len() {
            // Lines that were rewritten one for one collide one by one.
            all.extend(old.zip(new).map(|(a, b)| Hunk { side, base: a..a + 1, own: b..b + 1 }));
        } else if tag != DiffTag::Equal {
            all.push(Hunk { side, base: old, own: new });
        }
    }
    all
}

/// The first side wins.
fn merge_lines(base: &[&[u8]], sides: [&[&[u8]]; 2]) -> (Vec<u8>, bool) {
    let mut all = hunks(base, sides[0], 0);
    all.extend(hunks(base, sides[1], 1));
    all.sort_by_key(|hunk| (hunk.base.start, hunk.base.end));
    let (mut merged, mut done, mut collided) = (Vec::<&[u8]>::new(), 0, false);
    let mut rest = &all[..];
    while let Some(first) = rest.first() {
        let (mut span, mut count) = (first.base.clone(), 1);
        while let Some(next) =
            rest.get(count).filter(|it| it.base.start < span.end || it.base == span)
        {
            (span.end, count) = (span.end.max(next.base.end), count + 1);
        }
        let version = |side: usize| {
            let (mut lines, mut at) = (Vec::new(), span.start);
            for hunk in rest[..count].iter().filter(|hunk| hunk.side == side) {
                lines
                    .extend(base[at..hunk.base.start].iter().chain(&sides[side][hunk.own.clone()]));
                at = hunk.base.end;
            }
            lines.extend(&base[at..span.end]);
            lines
        };
        let is_shared = rest[..count].iter().any(|hunk| hunk.side != first.side);
        collided |= is_shared && bare(&version(0)) != bare(&version(1));
        merged.extend(&base[done..span.start]);
        merged.extend(version(if is_shared { 0 } else { first.side }));
        (done, rest) = (span.end, &rest[count..]);
    }
    merged.extend(&base[done..]);
    let mut bytes = Vec::new();
    for line in merged {
        // A last line without an end may be the last no longer.
        bytes.extend(bytes.last().is_some_and(|&byte| byte != b'\n').then_some(b'\n'));
        bytes.extend(line);
    }
    (bytes, collided)
}
