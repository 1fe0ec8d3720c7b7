//! Plans as diffs.

use warden_edits::IfChanged;
use warden_lsp_proto::IfExists::Refuse;

use crate::scene::{Scene, commit, create, delete, edit, prepend, rename};

#[test]
fn every_kind_of_change_is_shown() {
    let scene =
        Scene::new(&[("a", "1\n2"), ("d/gone", "x\ny\n"), ("from", "f\n"), ("same", "s\n")]);
    let steps = [
        edit("a", &[(1, 0, 1, 1, "two")]),
        delete("d", true),
        rename("from", "in/to", Refuse),
        prepend("in/to", "e\n"),
        create("new", Refuse),
        prepend("new", "n\n"),
        rename("same", "then", Refuse),
    ];
    let plan = scene.plan(&steps).unwrap();
    let diff = plan.diff(usize::MAX);
    let expected = r"--- a/a
+++ b/a
@@ -1,2 +1,2 @@
 1
-2
\ No newline at end of file
+two
\ No newline at end of file
delete d/gone
move from -> in/to
--- a/from
+++ b/in/to
@@ -1,1 +1,2 @@
+e
 f
create new
--- /dev/null
+++ b/new
@@ -0,0 +1,1 @@
+n
move same -> then
";
    assert_eq!(diff.text, expected);
    assert_eq!((diff.files, diff.added, diff.removed, diff.truncated), (5, 3, 3, false));
    let rewind = scene.workspace.plan_rewind(&commit(plan).checkpoint_ids, IfChanged::Refuse);
    assert!(rewind.unwrap().diff(usize::MAX).text.ends_with("delete new\nmove then -> same\n"));
}

#[test]
fn a_capped_diff_keeps_its_totals() {
    let scene = Scene::new(&[("a", &"é".repeat(100_000)), ("b", &"old\n".repeat(300))]);
    let plan = scene.plan(&[prepend("a", "x"), edit("b", &[(0, 0, 300, 0, "new\n")])]).unwrap();
    let diff = plan.diff(1000);
    assert!(diff.truncated && diff.text.len() <= 1000 && diff.text.contains("é…\n"), "{diff:?}");
    assert_eq!((diff.files, diff.added, diff.removed), (2, 2, 301));
}
