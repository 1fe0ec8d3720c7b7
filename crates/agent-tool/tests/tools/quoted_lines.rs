//! A verdict's errors come with the text of their lines, while there is room.

use warden_agent_tool::CallOptions;
use warden_testkit::{Pull, Script, ScriptedServer};

use crate::harness::Host;

fn server() -> ScriptedServer {
    Script::silent().pull(Pull::Static).build()
}

/// What the model is told after it writes a file in a sound project.
async fn told(host: &Host, file: &str, text: &str) -> String {
    host.session.before_edit(&[file]).await;
    host.files.write(file, text);
    host.session.after_edit(&[file]).await.text.unwrap_or_default()
}

fn quotes(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("  | ")).collect()
}

#[tokio::test]
async fn every_kind_of_verdict_quotes_the_line_and_details_do_not() {
    let server = server();
    let host = Host::scripted(&server, &[("a.fake", "def total\n")]).await;
    let text = told(&host, "a.fake", "\u{feff}def total\r\n   BAD é\r\n").await;
    assert_eq!(quotes(&text), ["BAD é"], "{text}");
    let held = host.session.end_of_turn(CallOptions::default()).await.unwrap();
    assert_eq!(quotes(&held), ["BAD é"], "{held}");

    host.files.write("b.fake", "again BAD");
    let checked = host.check().await;
    assert_eq!(quotes(&checked.text), ["again BAD"], "{}", checked.text);
    assert!(!checked.details.to_string().contains("again"));
}

#[tokio::test]
async fn a_line_is_escaped_and_clipped_around_its_error() {
    let server = server();
    let host = Host::scripted(&server, &[("a.fake", "def total\n")]).await;
    let long = "é ".repeat(2_000);
    let text = told(&host, "a.fake", &format!("BAD \x1b[2J\n{long}BAD near {long}\n")).await;
    let [escaped, clipped] = quotes(&text)[..] else { panic!("{text}") };
    assert_eq!(escaped, "BAD \\u001b[2J");
    assert!(clipped.contains("é BAD near é") && clipped.chars().count() < 170, "{clipped}");
}

#[tokio::test]
async fn errors_come_before_lines() {
    let server = server();
    let host = Host::scripted(&server, &[("a.fake", "def total\n")]).await;
    let text = told(&host, "a.fake", &format!("{} BAD\n", "x".repeat(120)).repeat(15)).await;
    assert_eq!(text.matches("a.fake:").count(), 15, "{text}");
    assert!((1..15).contains(&quotes(&text).len()) && text.len() <= 1_800, "{text}");
}

#[tokio::test]
async fn a_file_that_may_hold_secrets_is_not_quoted() {
    for file in ["keys.fake", ".env.fake"] {
        let server = server();
        let files = [(".gitignore", "keys.fake\n"), ("a.fake", "def total\n"), (file, "\n")];
        let host = Host::scripted(&server, &files).await;
        let text = told(&host, file, "for my eyes only BAD\n").await;
        assert!(text.contains(&format!("{file}:1:18")) && !text.contains("my eyes"), "{text}");
    }
}
