//! `check` from the command line, through the daemon, to a real server. ty needs no interpreter and
//! no git, so this also runs under Wine.

use std::collections::BTreeSet;

use warden_testkit::{Sample, require};

#[test]
fn ty_finds_what_each_edit_breaks_and_not_the_old_error() {
    require!("ty");
    let sample = &Sample::PYTHON;
    let sandbox = crate::sandbox().with_sample(sample).with_daemon();
    sandbox.write_all(&[("ty.toml", ""), ("post/old.py", "count: int = ''\n")]);
    let assert_breaks = |files: &[&str]| {
        let result = sandbox.json(&["check", "--timeout", "300"]);
        let details = &result["details"];
        let errors = details["introduced"].as_array().into_iter().flatten();
        let found = BTreeSet::from_iter(errors.filter_map(|it| it["path"].as_str()));
        assert_eq!(Vec::from_iter(found), files, "{result}");
        assert_eq!(details["certainty"], "final", "{result}");
    };
    assert_breaks(&[]);
    for edit in [&sample.signature, &sample.transitive, &sample.local, &sample.harmless] {
        sandbox.apply(edit);
        assert_breaks(edit.breaks);
        sandbox.revert(edit);
        assert_breaks(&[]);
    }
}
