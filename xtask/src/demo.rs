//! `cargo xtask demo`.

use anyhow::{Context, ensure};
use warden_testkit::{Sample, Sandbox};

use crate::{cargo, tools};

/// The first of these that can be had serves the sample. One comes from npm, the other from PyPI.
const SERVERS: [&str; 2] = ["pyright", "ty"];

/// Of these, only the first can reach `postage`.
const TESTS: [(&str, &str); 2] = [
    (
        "test_labels.py",
        "import unittest\nfrom post.labels import label\n\n\nclass Labels(unittest.TestCase):\n    \
         def test_price(self):\n        self.assertEqual(label(200)[-3:], \"100\")\n",
    ),
    (
        "test_report.py",
        "import unittest\nfrom post.report import is_local\n\n\nclass Report(unittest.TestCase):\n    \
         def test_zone(self):\n        self.assertTrue(is_local())\n",
    ),
];

/// Show the whole loop on a sample project, with a real server
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> anyhow::Result<()> {
    let binary = cargo::binary("dev")?;
    let provided = SERVERS.iter().filter_map(|server| tools::provide(&binary, &[server]).ok());
    let tools = { provided }.find(|tools| tools.missing.is_empty());
    let tools =
        tools.context("the demo needs npm, pip or micromamba to install a Python server")?;

    let sample = &Sample::PYTHON;
    let mut sandbox = Sandbox::new().with_sample(sample).with_binary(&binary).with_daemon();
    for (name, value) in tools.environment() {
        sandbox = sandbox.with_env(name, value);
    }
    sandbox.write_all(&TESTS);
    let show = |args: &[&str], status: i32| {
        println!("$ lsp-warden {}", args.join(" "));
        let ended = sandbox.command().args(args).args(["--timeout", "120"]).status()?;
        ensure!(ended.code() == Some(status), "that should have ended with status {status}");
        Ok(())
    };
    let edit = &sample.signature;

    println!("\n# Where is a function used?");
    show(&["references", "postage"], 0)?;
    show(&["check"], 0)?;

    println!("\n# Edit {}: `{}` becomes `{}`. What did that break?", edit.file, edit.old, edit.new);
    sandbox.apply(edit);
    show(&["check"], 1)?;

    println!("\n# Take the edit back.");
    sandbox.revert(edit);
    show(&["check"], 0)?;

    println!("\n# Raise the price, which no type shows. Which tests does that reach, and break?");
    sandbox.apply(&sample.harmless);
    show(&["impact"], 0)?;
    show(&["trust"], 0)?;
    show(&["impact", "--run"], 1)?;
    sandbox.revert(&sample.harmless);

    println!("\n# Rename across the project: a preview, then the write.");
    let before = sandbox.snapshot();
    show(&["rename", "postage", "price"], 0)?;
    show(&["rename", "postage", "price", "--apply"], 0)?;

    println!("\n# Move it to a new file.");
    show(&["move", "price", "post/prices.py", "--apply"], 0)?;

    println!("\n# Undo both.");
    show(&["rewind"], 0)?;
    show(&["rewind"], 0)?;
    ensure!(sandbox.snapshot() == before, "the rewinds left the project changed");
    println!("\n# Every byte is as it was.");
    Ok(())
}
