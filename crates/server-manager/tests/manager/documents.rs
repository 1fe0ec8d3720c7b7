//! Documents: their versions, their owners, and their text.

use serde_json::json;
use warden_files::MAX_FILE_BYTES;
use warden_server_manager::Error;
use warden_testkit::Script;

use crate::patiently;
use crate::rig::Rig;

const CLOSE: &str = "textDocument/didClose";

#[tokio::test]
async fn a_document_is_opened_once_and_closed_with_its_last_owner() {
    let rig = Rig::new(Script::new()).await;
    let ((_observer, server), first, second) = (rig.start().await, rig.lease(), rig.lease());
    for lease in [&first, &second, &first] {
        rig.hover(lease).await.unwrap();
    }
    drop(first);
    assert_eq!(rig.received(&server, "textDocument/didOpen").await.len(), 1);
    assert!(rig.received(&server, CLOSE).await.is_empty());
    drop(second);
    assert_eq!(rig.received(&server, CLOSE).await.len(), 1);
}

#[tokio::test]
async fn versions_rise_with_the_text_and_never_repeat() {
    let rig = Rig::new(Script::new()).await;
    let (lease, server) = rig.start().await;
    let version = async || server.open(&rig.file(), patiently()).await.unwrap().version;
    let mut last = version().await;
    for round in 10..60 {
        rig.files.write("a.fake", format!("def n{round}\n"));
        assert_eq!(rig.hover(&lease).await.unwrap(), format!("def n{round}"));
        assert!(version().await > last);
        last = version().await;
    }
    server.close(&rig.file());
    assert!(version().await > last);
}

#[tokio::test]
async fn a_deleted_file_is_closed() {
    let rig = Rig::new(Script::new()).await;
    let (lease, server) = rig.start().await;
    rig.hover(&lease).await.unwrap();
    std::fs::remove_file(rig.file()).unwrap();
    server.sync(patiently()).await.unwrap();
    assert_eq!(rig.received(&server, CLOSE).await.len(), 1);
    assert!(matches!(rig.hover(&lease).await, Err(Error::File { .. })));
}

#[tokio::test]
async fn an_open_file_is_followed_where_nothing_is_watched() {
    let rig = Rig::new(Script::new()).await;
    let path = rig.files.write("node_modules/b.fake", "one");
    let (_lease, server) = rig.start().await;
    server.open(&path, patiently()).await.unwrap();
    rig.files.write("node_modules/b.fake", "three");
    server.sync(patiently()).await.unwrap();
    let changes = rig.received(&server, "textDocument/didChange").await;
    assert_eq!(changes[0]["contentChanges"], json!([{ "text": "three" }]));
}

#[tokio::test]
async fn files_as_people_save_them_are_read_or_refused_with_the_cause() {
    let rig = Rig::new(Script::new()).await;
    let (_lease, server) = rig.start().await;
    let open =
        async |bytes: &[u8]| server.open(&rig.files.write("a.fake", bytes), patiently()).await;
    assert_eq!(&*open(b"\xEF\xBB\xBFa\r\n\xE9").await.unwrap().text, "a\r\n\u{FFFD}");
    assert!(open(b"\xFF\xFEa\0").await.unwrap_err().to_string().contains("UTF-16"));
    let huge = vec![b' '; MAX_FILE_BYTES as usize + 1];
    assert!(open(&huge).await.unwrap_err().to_string().contains("16 MB"));
    let folder = server.open(rig.files.root(), patiently()).await;
    assert!(folder.unwrap_err().to_string().contains("not a regular file"));
}

#[tokio::test]
async fn old_documents_make_room_unless_they_are_held() {
    let rig = Rig::new(Script::silent()).await;
    let paths: Vec<_> = (0..300).map(|n| rig.files.write(&format!("{n}.fake"), "")).collect();
    let (_lease, server) = rig.start().await;
    let held = server.open(&rig.file(), patiently()).await.unwrap();
    for path in &paths {
        server.open(path, patiently()).await.unwrap();
    }
    assert_eq!(rig.manager.status().await[0].open_documents, 256);
    let closed = rig.received(&server, CLOSE).await;
    assert!(closed.iter().all(|it| it["textDocument"]["uri"] != held.uri));
}

#[tokio::test]
async fn a_text_that_was_set_stands_until_its_lease_lets_go() {
    let rig = Rig::new(Script::new()).await;
    let ((lease, server), other) = (rig.start().await, rig.lease());
    server.set_text(&rig.file(), "BAD", patiently()).await.unwrap();
    rig.files.write("a.fake", "saved");
    assert_eq!(rig.hover(&other).await.unwrap(), "BAD");
    assert_eq!(rig.verdict(&server, patiently()).await.0, 1);
    drop((server, lease));
    assert_eq!(rig.hover(&other).await.unwrap(), "saved");
}
