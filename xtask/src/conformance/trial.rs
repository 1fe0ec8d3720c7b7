//! One server's trial, as an agent's host would see it.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use warden_testkit::{Mcp, Sandbox};

use super::{Case, Passed};
use crate::projects::output;
use crate::tools::Tools;

const COLD_SECONDS: u32 = 90;
const WARM_SECONDS: u32 = 20;
/// Servers would otherwise look for updates, or report their use.
const QUIET: [&str; 2] = ["DENO_NO_UPDATE_CHECK", "CHECKPOINT_DISABLE"];

pub(super) struct Bench {
    pub(super) binary: PathBuf,
    /// The `LSP_WARDEN_HOME` that keeps the installed servers from run to run.
    pub(super) home: PathBuf,
    pub(super) tools: Tools,
    /// What runs in place of the release that `install` brings.
    pub(super) program: Option<PathBuf>,
}

struct Trial<'a> {
    mcp: Mcp,
    sandbox: &'a Sandbox,
    case: &'a Case,
    certainties: Vec<String>,
    log: Vec<String>,
}

impl Bench {
    pub(super) fn run(&self, id: &str, case: &Case) -> Result<Passed> {
        let sandbox = self.prepare(id, case)?;
        let (certainties, log) = Default::default();
        let mut trial = Trial { mcp: sandbox.mcp(), sandbox: &sandbox, case, certainties, log };
        let outcome = trial.run();
        println!("{id}: {}", trial.log.join(", "));
        outcome?;
        let weakest = ["skipped", "settled", "final"]
            .into_iter()
            .find(|certainty| trial.certainties.iter().any(|seen| seen == certainty));
        drop(trial);

        // A second cold start, on the sound project this time.
        let checkup = sandbox.json(&["doctor"]);
        let mut servers = checkup["details"]["servers"].as_array().into_iter().flatten();
        let report = servers.find(|it| it["id"] == id).context("another server was chosen")?;
        ensure!(report["certainty"] == json!(weakest), "doctor disagrees: {}", checkup["text"]);
        Ok(Passed {
            version: report["version"].as_str().map(str::to_owned),
            navigation: case.ask.as_ref().and_then(|ask| ask["action"].as_str()).map(str::to_owned),
            certainty: weakest.context("no verdict")?.to_owned(),
        })
    }

    fn prepare(&self, id: &str, case: &Case) -> Result<Sandbox> {
        let online = |program: &std::path::Path| {
            let mut command = Command::new(program);
            command.env("PATH", self.tools.search_path()).env("LSP_WARDEN_HOME", &self.home);
            command
        };
        let from_path = case.from_path.then_some("--if-missing");
        if self.program.is_none() {
            output(online(&self.binary).args(["install", id]).args(from_path))?;
        }

        let mut sandbox = Sandbox::new().with_binary(&self.binary);
        let quiet = QUIET.map(|name| (name, "1".into()));
        for (name, value) in self.tools.environment().into_iter().chain(quiet) {
            sandbox = sandbox.with_env(name, value);
        }
        sandbox = sandbox.with_env("LSP_WARDEN_HOME", &self.home);
        if let Some(program) = &self.program {
            let variable = format!("LSP_WARDEN_{}_COMMAND", id.to_uppercase());
            sandbox = sandbox.with_env(&variable, std::path::absolute(program)?);
        }
        for (file, text) in &case.files {
            sandbox.write(file, text);
        }
        if !case.npm.is_empty() {
            sandbox.write(".gitignore", "node_modules\n");
            output(
                online("npm".as_ref()).arg("install").args(&case.npm).current_dir(sandbox.root()),
            )?;
        }
        // It answers alone, a linter too, whichever others are installed.
        let mut config =
            format!("[servers.{id}]\npriority = 100\nlinter = false\n{}\n", case.config);
        for other in crate::servers_page::catalog()?.keys().filter(|other| *other != id) {
            config += &format!("[servers.{other}]\ndisabled = true\n");
        }
        sandbox.write("lsp-warden.toml", config);
        output(sandbox.command().arg("trust"))?;
        Ok(sandbox)
    }
}

impl Trial<'_> {
    fn run(&mut self) -> Result<()> {
        let sound = &self.case.files[&self.case.file];
        let Some((old, new)) = &self.case.breakage else {
            self.judge("unchecked", sound)?;
            ensure!(self.certainties == ["skipped"], "it finds nothing, yet gave a verdict");
            return self.navigate();
        };
        let broken = sound.replacen(old, new, 1);
        // A server that is still loading is the likeliest to call a broken file clean.
        self.expect_error("cold", &broken)?;
        self.expect_clean("fixed", sound)?;
        self.navigate()?;
        // Some servers say nothing when their list stays the same.
        self.expect_clean("still clean", &format!("{sound}\n"))?;
        self.expect_error("broken", &broken)?;
        self.expect_error("still broken", &format!("{broken}\n"))?;
        self.expect_clean("fixed", sound)
    }

    fn navigate(&mut self) -> Result<()> {
        let Some(ask) = self.case.ask.clone() else { return Ok(()) };
        let result = self.call("navigation", ask)?;
        let right = result["text"].as_str().is_some_and(|text| text.contains(&self.case.answer));
        ensure!(right && result["details"]["complete"] != false, "navigation: {}", result["text"]);
        Ok(())
    }

    fn expect_error(&mut self, step: &str, text: &str) -> Result<()> {
        let result = self.judge(step, text)?;
        ensure!(self.has_seeded_error(&result), "{step}: the error was missed: {}", result["text"]);
        Ok(())
    }

    fn expect_clean(&mut self, step: &str, text: &str) -> Result<()> {
        let result = self.judge(step, text)?;
        let mut found = result["details"]["diagnostics"].as_array().into_iter().flatten();
        let clean = !self.has_seeded_error(&result) && !found.any(|it| it["severity"] == "error");
        ensure!(clean, "{step}: a sound file has errors: {}", result["text"]);
        Ok(())
    }

    fn has_seeded_error(&self, result: &Value) -> bool {
        result["details"]["diagnostics"].to_string().contains(&self.case.expect)
    }

    fn judge(&mut self, step: &str, text: &str) -> Result<Value> {
        self.sandbox.write(&self.case.file, text);
        let result = self.call(step, json!({"action": "diagnostics"}))?;
        let certainty = result["details"]["certainty"].as_str().unwrap_or("incomplete");
        ensure!(certainty != "incomplete", "{step}: {}", result["text"]);
        self.certainties.push(certainty.to_owned());
        Ok(result)
    }

    fn call(&mut self, step: &str, mut arguments: Value) -> Result<Value> {
        arguments["file"] = json!(self.case.file);
        arguments["timeout"] = json!(if self.log.is_empty() { COLD_SECONDS } else { WARM_SECONDS });
        let result = self.mcp.lsp(arguments);
        self.log.push(format!("{step} {} ms", self.mcp.elapsed.as_millis()));
        ensure!(result["success"] == true, "{step}: {}", result["text"]);
        Ok(result)
    }
}
