//! URIs against paths, in both styles.

use proptest::prelude::*;
use warden_lsp_proto::PathStyle::{Unix, Windows};

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn unix_paths_round_trip(name in prop::collection::vec(1..=255u8, 0..30)) {
        let path = [b"/", &name[..]].concat();
        prop_assert_eq!(Unix.to_path(&Unix.to_uri(&path)), Some(path));
    }

    #[test]
    fn windows_paths_round_trip(path in r"([A-Z]:|\\\\nas\\share)(\\[a-zé %#+\[\]]{1,6}){1,3}") {
        prop_assert_eq!(Windows.to_path(&Windows.to_uri(path.as_bytes())), Some(path.into_bytes()));
    }
}

#[test]
fn the_spellings_of_servers_name_one_path() {
    let unix = ["file:///%5Ba%5d%20%23+", "file:/[a] #+", "FILE://localhost/[a]%20#%2B"];
    let windows = ["file:///c%3A/a/b", "file:///C:/a/b", "file://c:/a/b", r"file:///c:\a\b"];
    assert_eq!(unix.map(|uri| Unix.to_path(uri).unwrap()), [b"/[a] #+"; 3]);
    assert_eq!(windows.map(|uri| Windows.to_path(uri).unwrap()), [br"C:\a\b"; 4]);
    assert_eq!(Windows.to_uri(br"\\?\c:\a b"), "file:///C:/a%20b");
    assert_eq!(Windows.to_uri(br"\\?\UNC\nas\s\a"), "file://nas/s/a");
}

#[test]
fn other_uris_name_no_file() {
    for uri in ["untitled:1", "jdt://a/b", "file://nas/a", "file:a", "file://", "file:///%00", "/a"]
    {
        assert_eq!(Unix.to_path(uri), None, "{uri}");
    }
}
