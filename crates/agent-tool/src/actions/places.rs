//! From a server's locations to sorted, capped places, reading each file once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use warden_catalog::own_counterpart;
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Position, Symbol, path_to_uri, uri_to_path};

use crate::phrase::{excerpt, shorten};
use crate::{Locations, Mentions, Place, Uncovered};
use warden_refactor::checkout::Checkout;
use warden_refactor::examine::{Examination, Use};
use warden_refactor::target::occurrences;

/// In this many files of one answer, declarations get their signatures.
const MAX_PARSED: usize = 4;
const SHOWN_MENTIONS: usize = 10;
const MAX_UNCOVERED: usize = 100;

/// A place as a server gave it.
pub(super) struct Hit<'a> {
    pub(super) uri: &'a str,
    pub(super) position: Position,
    pub(super) encoding: Encoding,
    pub(super) symbol: Option<&'a Symbol>,
}

impl<'a> Hit<'a> {
    pub(super) fn all(places: &'a [(String, Position)], encoding: Encoding) -> Vec<Self> {
        places
            .iter()
            .map(|&(ref uri, position)| Self { uri, position, encoding, symbol: None })
            .collect()
    }
}

impl<'a> From<&'a Use> for Hit<'a> {
    fn from(found: &'a Use) -> Self {
        Self {
            uri: &found.uri,
            position: found.range.start,
            encoding: found.encoding,
            symbol: found.function.as_ref(),
        }
    }
}

/// A byte of a file as a server would name it, if the file can be read.
pub(super) fn locate(path: &Path, start: usize, encoding: Encoding) -> Option<(String, Position)> {
    let text = read_source(path).ok()?;
    Some((path_to_uri(path), LineIndex::new(text.as_bytes()).position(start, encoding)))
}

/// A link among a worktree's packages can lead a server into another checkout, where the model must
/// not edit. This is the likeliest place of the same name in the worktree's own file.
fn same_place(hit: &Hit<'_>, other: &Path, own: &Path) -> Option<(String, Position)> {
    let (theirs, ours) = (read_source(other).ok()?, read_source(own).ok()?);
    let start = LineIndex::new(theirs.as_bytes()).offset(hit.position, hit.encoding);
    let name = theirs.get(start..)?.split(|it: char| !it.is_alphanumeric() && it != '_').next()?;
    let lead = theirs[..start].rsplit('\n').next()?;
    let starts = occurrences(&ours, name).into_iter().map(|it| it.start);
    let nearest = starts.min_by_key(|&at| (!ours[..at].ends_with(lead), at.abs_diff(start)));
    locate(own, nearest.or((start == 0).then_some(0))?, hit.encoding)
}

/// How a list of hits is shown.
pub(super) struct Listing {
    pub(super) noun: &'static str,
    pub(super) subject: String,
    pub(super) gap: Option<String>,
    /// How many places are passed over, and how many after those are kept.
    pub(super) offset: usize,
    pub(super) cap: usize,
    /// How many of those get their line's text.
    pub(super) excerpts: usize,
}

impl Listing {
    pub(super) fn of_uses(
        noun: &'static str,
        word: &str,
        gap: Option<String>,
        offset: usize,
    ) -> Self {
        let subject = match word {
            "" => "at this position".to_owned(),
            word => format!("of `{}`", shorten(word, 80)),
        };
        Self { noun, subject, gap, offset, cap: 500, excerpts: 50 }
    }

    /// Lists the hits by `rank`, and within one rank by path and position.
    pub(super) fn locations(
        self,
        checkout: &Checkout,
        hits: Vec<Hit<'_>>,
        rank: impl Fn(&Hit<'_>) -> u8,
    ) -> Locations {
        let mut counterparts = HashMap::new();
        let moved = Vec::from_iter(hits.iter().map(|hit| {
            let other = |path: PathBuf| Some((own_counterpart(&path, &checkout.files.root)?, path));
            let paths = counterparts.entry(hit.uri).or_insert_with(|| other(uri_to_path(hit.uri)?));
            paths.as_ref().and_then(|(own, other)| same_place(hit, other, own))
        }));
        let hits = Vec::from_iter(hits.into_iter().zip(&moved).map(|(hit, own)| match own {
            Some((uri, position)) => Hit { uri, position: *position, ..hit },
            None => hit,
        }));
        let mut files: HashMap<&str, Option<(String, Option<PathBuf>)>> = HashMap::new();
        for hit in &hits {
            files.entry(hit.uri).or_insert_with(|| match uri_to_path(hit.uri) {
                // An index can remember a file that is gone. One in an archive has a file above it.
                Some(path) => path
                    .ancestors()
                    .any(|it| it.is_file() || (it == path && it.exists()))
                    .then(|| (checkout.name(&path), Some(path))),
                None => Some((shorten(hit.uri, 300), None)),
            });
        }
        let mut hits: Vec<_> =
            hits.into_iter().filter_map(|hit| Some((files.get(hit.uri)?.as_ref()?, hit))).collect();
        hits.sort_by_key(|(file, hit)| (rank(hit), *file, hit.position));
        hits.dedup_by_key(|(file, hit)| {
            (*file, hit.position, hit.symbol.map(|symbol| &symbol.name))
        });
        let total = hits.len();
        hits.drain(..self.offset.min(total));
        hits.truncate(self.cap);

        let mut locations = Vec::new();
        for run in hits.chunk_by(|a, b| a.0 == b.0) {
            let (shown, path) = run[0].0;
            let text = path.as_deref().and_then(|path| read_source(path).ok());
            let file = text.as_deref().map(|text| (text, LineIndex::new(text.as_bytes())));
            for (_, hit) in run {
                locations.push(place(shown, file.as_ref(), hit, locations.len() < self.excerpts));
            }
        }
        let Self { noun, subject, gap, offset, .. } = self;
        let (mentions, uncovered, layout) = Default::default();
        Locations {
            locations,
            total,
            complete: gap.is_none(),
            gap,
            mentions,
            uncovered,
            noun,
            subject,
            offset,
            layout,
        }
    }
}

/// What a cross-examination left in doubt.
pub(super) fn doubts(checkout: &Checkout, examined: &Examination) -> (Mentions, Vec<Uncovered>) {
    let places = |uses: &[Use], cap| {
        let listing = Listing {
            noun: "mention",
            subject: String::new(),
            gap: None,
            offset: 0,
            cap,
            excerpts: cap,
        };
        listing.locations(checkout, uses.iter().take(cap).map(Hit::from).collect(), |_| 0).locations
    };
    let (in_code, mut shown) =
        (examined.unresolved.len(), places(&examined.unresolved, SHOWN_MENTIONS));
    shown.extend(places(&examined.prose, SHOWN_MENTIONS - shown.len()));
    let uncovered = examined.uncovered.iter().take(MAX_UNCOVERED);
    let uncovered = uncovered.map(|file| crate::render::uncovered(file, checkout.cwd())).collect();
    (Mentions { places: shown, total: in_code + examined.prose.len(), in_code }, uncovered)
}

fn place(
    path: &str,
    file: Option<&(&str, LineIndex<'_>)>,
    hit: &Hit<'_>,
    with_excerpt: bool,
) -> Place {
    let at = file.map_or(hit.position, |(_, lines)| {
        lines.convert(hit.position, hit.encoding, Encoding::Utf32)
    });
    let line =
        file.filter(|_| with_excerpt).and_then(|(text, lines)| text.get(lines.line(at.line)?));
    let containers = hit.symbol.map(|symbol| symbol.containers.join("."));
    Place {
        path: path.to_owned(),
        line: at.line.saturating_add(1),
        column: at.character.saturating_add(1),
        excerpt: line.map(|line| excerpt(line, at.character as usize)),
        name: hit.symbol.map(|symbol| shorten(&symbol.name, 120)),
        kind: hit.symbol.map(|symbol| symbol.kind),
        container: containers.filter(|name| !name.is_empty()).map(|name| shorten(&name, 120)),
        end_line: None,
        signature: None,
    }
}

/// Gives the places that are on a declaration's name its last line and its signature.
pub(super) async fn add_extents(checkout: &Checkout, places: &mut [Place]) {
    for run in places.chunk_by_mut(|a, b| a.path == b.path).take(MAX_PARSED) {
        let path = checkout.resolve(&run[0].path);
        let Ok(text) = read_source(&path) else { continue };
        let extents = checkout.extents(&path, &text).await.unwrap_or_default();
        let lines = LineIndex::new(text.as_bytes());
        let by_name: HashMap<_, _> = extents
            .iter()
            .flat_map(|it| it.name_starts.iter().map(move |start| (*start, it)))
            .collect();
        for place in run {
            let at = lines.offset(Position::new(place.line - 1, place.column - 1), Encoding::Utf32);
            if let Some(extent) = by_name.get(&at) {
                let end = lines.position(extent.span.end.saturating_sub(1), Encoding::Utf8);
                (place.end_line, place.signature) =
                    (Some(end.line + 1), Some(extent.signature.clone()));
            }
        }
    }
}
