//! Errors that come from a project's set-up, more often than from its code.

/// A part of such an error's message, and what to say.
const HINTS: [(&str, &str); 2] = [
    ("'./$types'", "SvelteKit writes the `./$types` of a new route: run `svelte-kit sync`."),
    (
        "does not match the expected package",
        "Without a Maven or Gradle build, jdtls guesses the source root, and may expect the wrong package.",
    ),
];

/// What to tell whoever gets errors with these messages.
pub fn hints_for<'a>(messages: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let apply = HINTS.iter().filter(|(part, _)| messages.clone().any(|it| it.contains(part)));
    apply.map(|(_, hint)| (*hint).to_owned()).collect()
}
