//! The figures as an SVG: one pair of bars for each comparison.

use super::figure::{Figure, Target, number};

const WIDTH: f64 = 820.0;
const LABELS: f64 = 290.0;
const LONGEST_BAR: f64 = 330.0;
const COLOURS: [&str; 2] = ["#1f6feb", "#9aa4af"];

/// Each pair has its own scale, since the times run from microseconds to seconds.
pub(super) fn draw(figures: &[Figure]) -> String {
    let (mut shapes, mut y, mut heading) = (String::new(), 22.0, "");
    for (x, colour, name) in [(LABELS, COLOURS[0], "ours"), (LABELS + 70.0, COLOURS[1], "beside")] {
        shapes += &bar(x, y - 9.0, 10.0, colour);
        shapes += &text(x + 15.0, y, "", name);
    }
    shapes += &text(LABELS + 150.0, y, "", "Shorter is better. Each pair has its own scale.");
    for figure in figures {
        let (Some(theirs), Some(ratio)) = (figure.theirs, figure.value()) else { continue };
        if figure.what != heading {
            heading = &figure.what;
            shapes += &text(12.0, y + 28.0, r#" font-weight="bold" font-size="13""#, heading);
            y += 38.0;
        }
        shapes += &text(LABELS - 8.0, y + 15.0, r#" text-anchor="end""#, &figure.case);
        for (side, time) in [figure.ours, theirs].into_iter().enumerate() {
            let length = (time / figure.ours.max(theirs) * LONGEST_BAR).max(1.0);
            let top = y + side as f64 * 11.0;
            shapes += &bar(LABELS, top, length, COLOURS[side]);
            let label = number(time) + " ms";
            shapes += &text(LABELS + length + 5.0, top + 9.0, r#" font-size="10""#, &label);
        }
        let sense = if matches!(figure.target, Target::Faster(..)) { "fast" } else { "long" };
        let colour = if figure.meets().is_some_and(|[it, _]| it) { "#1a7f37" } else { "#cf222e" };
        let style = format!(r#" text-anchor="end" fill="{colour}""#);
        shapes += &text(WIDTH - 12.0, y + 15.0, &style, &format!("{}× as {sense}", number(ratio)));
        y += 28.0;
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{}\" \
         font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{shapes}</svg>\n",
        y + 8.0
    )
}

fn bar(x: f64, y: f64, length: f64, colour: &str) -> String {
    format!("<rect x=\"{x}\" y=\"{y}\" width=\"{length:.1}\" height=\"10\" fill=\"{colour}\"/>\n")
}

fn text(x: f64, y: f64, style: &str, words: &str) -> String {
    let words = words.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x=\"{x:.1}\" y=\"{y}\"{style}>{words}</text>\n")
}
