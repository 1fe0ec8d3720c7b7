//! `setup`.

use std::path::Path;

use serde_json::{Value, json};
use warden_testkit::{Sandbox, Snapshot};

const BINARY: &str = env!("CARGO_BIN_EXE_lsp-warden");
const HOSTS: [&str; 9] =
    ["claude", "codex", "gemini", "cursor", "vscode", "copilot", "goose", "opencode", "pi"];
const COPILOT_HOOKS: &str = ".github/hooks/lsp-warden-copilot.json";
const GOOSE_HOOKS: &str = ".agents/plugins/lsp-warden/hooks/hooks.json";

/// The binary is on `PATH`, and the user's home is `me` in the workspace.
fn sandbox() -> Sandbox {
    let mut sandbox = crate::sandbox().with_env("PATH", Path::new(BINARY).with_file_name(""));
    let home = sandbox.path("me");
    let hosts_own = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR"];
    for name in hosts_own.into_iter().chain([
        "COPILOT_HOME",
        "GOOSE_PATH_ROOT",
        "XDG_CONFIG_HOME",
        "APPDATA",
    ]) {
        sandbox = sandbox.with_env(name, "");
    }
    sandbox.with_env("HOME", &home).with_env("USERPROFILE", &home)
}

#[track_caller]
fn setup(sandbox: &Sandbox, args: &[&str]) -> String {
    let ran = sandbox.run(&[&["setup"], args].concat());
    assert_eq!(ran.code, Some(0), "{ran:?}");
    ran.stdout
}

fn command(host: &str, option: &str) -> String {
    let quiet = if host == "gemini" && cfg!(unix) { " 2>/dev/null" } else { "" };
    format!("lsp-warden hook {host}{option}{quiet}; exit 0")
}

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).expect("plain JSON")
}

#[test]
fn every_host_is_set_up_once_and_removed_without_a_trace() {
    for host in HOSTS {
        let sandbox = sandbox();
        let before = sandbox.snapshot();
        assert!(setup(&sandbox, &[host]).contains("Next: "));
        let once = sandbox.snapshot();
        assert_ne!(once, before);
        assert_eq!(sandbox.json(&["setup", host])["details"]["changed_files"], json!([]));
        assert_eq!(sandbox.snapshot(), once);
        setup(&sandbox, &[host, "--remove"]);
        assert_eq!(sandbox.snapshot(), before, "{host}");
        assert!(setup(&sandbox, &[host, "--remove"]).contains("nothing to remove"));
    }
}

#[test]
fn entries_have_each_hosts_shape() {
    let sandbox = sandbox();
    HOSTS.iter().for_each(|host| drop(setup(&sandbox, &[host])));
    let stdio = json!({"lsp-warden": {"type": "stdio", "command": "lsp-warden", "args": ["mcp"]}});
    assert_eq!(parsed(&sandbox, ".mcp.json"), json!({"mcpServers": stdio}));
    assert_eq!(parsed(&sandbox, ".cursor/mcp.json"), json!({"mcpServers": stdio}));
    assert_eq!(parsed(&sandbox, ".vscode/mcp.json"), json!({"servers": stdio}));
    assert_eq!(parsed(&sandbox, COPILOT_HOOKS)["version"], 1);
    let servers = json!({"lsp-warden": {"command": "lsp-warden", "args": ["mcp"]}});
    let manifest = json!({"name": "lsp-warden", "mcpServers": servers});
    assert_eq!(parsed(&sandbox, ".agents/plugins/lsp-warden/plugin.json"), manifest);
    let local = json!({"type": "local", "command": ["lsp-warden", "mcp"]});
    assert_eq!(parsed(&sandbox, "opencode.json")["mcp"]["lsp-warden"], local);
    let toml = "[mcp_servers.lsp-warden]\ncommand = \"lsp-warden\"\nargs = [\"mcp\"]\n";
    assert!(sandbox.read(".codex/config.toml").starts_with(&format!("{toml}env_vars = [")));
    assert_eq!(
        parsed(&sandbox, ".gemini/settings.json")["mcpServers"]["lsp-warden"]["args"][0],
        "mcp"
    );

    for (host, file, event, matcher, timeout) in [
        ("claude", ".claude/settings.json", "PostToolUseFailure", "Edit|Write|Bash|PowerShell", 30),
        ("codex", ".codex/hooks.json", "PreToolUse", "apply_patch|Bash", 30),
        ("goose", GOOSE_HOOKS, "PostToolUse", "^(edit|write|shell)$", 30),
        (
            "gemini",
            ".gemini/settings.json",
            "AfterTool",
            "write_file|replace|run_shell_command",
            30_000,
        ),
    ] {
        let command = command(host, "");
        let handler = json!({"type": "command", "command": command, "timeout": timeout});
        let hooks = &parsed(&sandbox, file)["hooks"];
        assert_eq!(hooks[event], json!([{"matcher": matcher, "hooks": [handler]}]));
        assert_eq!(hooks["SessionEnd"][0]["hooks"][0]["command"], command);
    }
}

/// Where a host's config has the start and the end of a turn.
struct Turn {
    host: &'static str,
    file: &'static str,
    start: &'static str,
    ends: &'static [&'static str],
}

const TURNS: [Turn; 8] = {
    let (start, ends) = ("UserPromptSubmit", &["Stop", "SubagentStop"]);
    [
        Turn { host: "claude", file: ".claude/settings.json", start, ends },
        Turn { host: "claude", file: ".claude/settings.local.json", start, ends },
        Turn { host: "codex", file: ".codex/hooks.json", start, ends },
        Turn {
            host: "gemini",
            file: ".gemini/settings.json",
            start: "BeforeAgent",
            ends: &["AfterAgent"],
        },
        Turn {
            host: "cursor",
            file: ".cursor/hooks.json",
            start: "beforeSubmitPrompt",
            ends: &["stop"],
        },
        Turn { host: "vscode", file: ".github/hooks/lsp-warden.json", start, ends: &["Stop"] },
        Turn { host: "copilot", file: COPILOT_HOOKS, start, ends },
        Turn { host: "goose", file: GOOSE_HOOKS, start, ends: &["Stop"] },
    ]
};

impl Turn {
    fn entry(&self, command: &str, seconds: Option<u32>) -> Value {
        let mut handler = json!({"type": "command", "command": command});
        if let Some(seconds) = seconds {
            handler["timeout"] = (seconds * if self.host == "gemini" { 1000 } else { 1 }).into();
        }
        if ["cursor", "vscode", "copilot"].contains(&self.host) {
            handler
        } else {
            json!({"hooks": [handler]})
        }
    }

    fn ours(&self, option: &str, seconds: Option<u32>) -> Value {
        self.entry(&command(self.host, option), seconds)
    }

    /// A table of hooks with one list for the start, and one for each end.
    fn hooks(&self, start: Value, end: &Value) -> Value {
        let ends = self.ends.iter().map(|event| (*event, end.clone()));
        ends.chain([(self.start, start)]).collect()
    }

    #[track_caller]
    fn assert_has(&self, sandbox: &Sandbox, start: Value, end: &Value) {
        let written = &parsed(sandbox, self.file)["hooks"];
        for (event, entries) in self.hooks(start, end).as_object().expect("a table") {
            assert_eq!(&written[event], entries, "{event} in {}", self.file);
        }
    }
}

#[test]
fn a_turn_is_hooked_at_its_start_and_has_time_at_its_end() {
    for turn in TURNS {
        let sandbox = sandbox();
        setup(&sandbox, &[turn.host]);
        let end = json!([turn.ours(" --timeout 120", Some(130))]);
        turn.assert_has(&sandbox, json!([turn.ours("", Some(30))]), &end);
    }
}

#[test]
fn an_end_of_turn_with_the_usual_limits_is_upgraded_where_it_stands() {
    for turn in TURNS {
        let sandbox = sandbox();
        let (theirs, usual) = (turn.entry("make", Some(30)), turn.ours("", Some(30)));
        let hooks = turn.hooks(json!([theirs]), &json!([usual, theirs]));
        sandbox.write(turn.file, format!("{:#}\n", json!({"hooks": hooks})));
        setup(&sandbox, &[turn.host]);
        let end = json!([turn.ours(" --timeout 120", Some(130)), theirs]);
        turn.assert_has(&sandbox, json!([theirs, usual]), &end);
        assert_eq!(sandbox.json(&["setup", turn.host])["details"]["changed_files"], json!([]));
        setup(&sandbox, &[turn.host, "--remove"]);
        let left = turn.hooks(json!([theirs]), &json!([theirs]));
        assert_eq!(parsed(&sandbox, turn.file)["hooks"], left);
    }
}

#[test]
fn an_end_of_turn_keeps_both_limits_where_the_user_changed_either() {
    for turn in TURNS {
        for (option, seconds) in
            [("", Some(45)), ("", None), (" --timeout 20", Some(30)), (" --timeout=200", Some(210))]
        {
            let (sandbox, end) = (sandbox(), json!([turn.ours(option, seconds)]));
            sandbox.write(turn.file, json!({"hooks": turn.hooks(json!([]), &end)}).to_string());
            setup(&sandbox, &[turn.host]);
            turn.assert_has(&sandbox, json!([turn.ours("", Some(30))]), &end);
            setup(&sandbox, &[turn.host, "--remove"]);
            let left = std::fs::read_to_string(sandbox.path(turn.file)).unwrap_or_default();
            assert!(!left.contains("lsp-warden"), "{left}");
        }
    }
}

#[test]
fn the_claude_code_plugin_holds_what_setup_writes() {
    let sandbox = sandbox();
    setup(&sandbox, &["claude"]);
    for (file, plugins) in
        [(".claude/settings.json", "hooks/hooks.json"), (".mcp.json", ".mcp.json")]
    {
        let plugin = Path::new(env!("CARGO_MANIFEST_DIR")).join("integrations/claude-code");
        let plugins: Value =
            std::fs::read_to_string(plugin.join(plugins)).unwrap().parse().unwrap();
        assert_eq!(parsed(&sandbox, file), plugins);
    }
}

#[cfg(unix)]
#[test]
fn no_hook_fails_for_a_teammate_who_lacks_the_binary() {
    fn commands(entry: &Value) -> Vec<&str> {
        match entry {
            Value::Array(all) => all.iter().flat_map(commands).collect(),
            Value::Object(all) => all.values().flat_map(commands).collect(),
            _ => entry.as_str().filter(|it| it.contains(" hook ")).into_iter().collect(),
        }
    }
    for Turn { host, file, .. } in TURNS {
        let sandbox = sandbox();
        setup(&sandbox, &[host]);
        let config = parsed(&sandbox, file);
        assert!(commands(&config).len() > 4);
        for command in commands(&config) {
            let mut shell = std::process::Command::new("/bin/sh");
            let ran = shell.args(["-c", command]).env("PATH", sandbox.root()).output().unwrap();
            assert!(ran.status.success() && ran.stdout.is_empty(), "{command}");
            assert!(host != "gemini" || ran.stderr.is_empty(), "{command}");
        }
    }
}

#[test]
fn removal_deletes_only_the_files_and_folders_that_setup_made() {
    let sandbox = sandbox();
    sandbox.write(".mcp.json", "{}");
    sandbox.write(".cursor/hooks.json", r#"{"version": 1}"#);
    sandbox.write(".codex/config.toml", "");
    std::fs::create_dir(sandbox.path(".gemini")).unwrap();
    let before = Vec::from_iter(sandbox.snapshot().0.into_keys());
    for host in ["claude", "cursor", "codex", "gemini"] {
        setup(&sandbox, &[host]);
    }
    // A host may save a file anew at any time.
    for file in [".mcp.json", ".cursor/hooks.json", ".codex/config.toml", ".gemini/settings.json"] {
        sandbox.write(file, sandbox.read(file) + "\n");
    }
    setup(&sandbox, &["--remove"]);
    assert_eq!(Vec::from_iter(sandbox.snapshot().0.into_keys()), before);
    assert!(sandbox.path(".gemini").is_dir());

    // A teammate has no record of who made it.
    setup(&sandbox, &["gemini"]);
    std::fs::remove_dir_all(sandbox.home().join("setup")).unwrap();
    setup(&sandbox, &["gemini", "--remove"]);
    assert_eq!(parsed(&sandbox, ".gemini/settings.json"), json!({}));
}

#[test]
fn with_no_host_named_those_in_use_are_set_up() {
    let sandbox = sandbox();
    assert!(sandbox.run(&["setup"]).stderr.contains("name one"));
    sandbox.write_all(&[("CLAUDE.md", ""), ("me/.codex/config.toml", "")]);
    let before = sandbox.snapshot();
    setup(&sandbox, &[]);
    let is_there = [".mcp.json", ".codex", ".gemini", ".pi"].map(|it| sandbox.path(it).exists());
    assert_eq!(is_there, [true, true, false, false]);
    setup(&sandbox, &["--remove"]);
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn entries_of_the_first_release_are_upgraded_in_place_and_still_removed() {
    let (sandbox, file) = (sandbox(), ".codex/hooks.json");
    let theirs = json!({"hooks": [{"type": "command", "command": "make"}]});
    let mut released: Value = include_str!("fixtures/codex-hooks-v1.json").parse().unwrap();
    released["hooks"]["PostToolUse"].as_array_mut().unwrap().push(theirs.clone());
    sandbox.write(file, released.to_string());
    setup(&sandbox, &["codex"]);
    let upgraded = parsed(&sandbox, file);
    for (event, groups) in released["hooks"].as_object().unwrap() {
        let groups = groups.to_string().replace("hook codex", "hook codex; exit 0");
        assert_eq!(upgraded["hooks"][event].to_string(), groups);
    }
    assert_eq!(upgraded["hooks"]["Stop"][0]["hooks"][0]["timeout"], 130);
    setup(&sandbox, &["codex", "--remove"]);
    assert_eq!(parsed(&sandbox, file), json!({"hooks": {"PostToolUse": [theirs]}}));
}

#[test]
fn doctor_says_whether_a_hosts_hooks_have_reached_us() {
    // A folder that holds the home folder is no workspace.
    let home = tempfile::tempdir().unwrap();
    let sandbox = sandbox().with_env("HOME", home.path()).with_env("USERPROFILE", home.path());
    setup(&sandbox, &["codex"]);
    let text = sandbox.run(&["doctor"]).stdout;
    assert!(text.contains("codex: its hooks have never") && text.contains("/hooks"), "{text}");
    crate::hook(&sandbox, "codex", "SessionStart", json!({}));
    assert!(sandbox.run(&["doctor"]).stdout.contains("codex: its hooks reach us"));
}

#[test]
fn doctor_names_what_no_restart_would_mend() {
    let home = tempfile::tempdir().unwrap();
    let sandbox = sandbox().with_env("HOME", home.path()).with_env("USERPROFILE", home.path());
    setup(&sandbox, &["claude"]);
    let lost = json!({"hooks": {"Stop": [{"hooks": [{"command": "'/no where/lsp-warden' hook claude"}]}]}});
    for (file, text, step) in [
        (".mcp.json", "{,}".to_owned(), "mend .mcp.json"),
        (
            ".claude/settings.local.json",
            r#"{"disableAllHooks": true}"#.to_owned(),
            "`disableAllHooks` out",
        ),
        (".claude/settings.json", lost.to_string(), "/no where/lsp-warden, which is gone"),
    ] {
        let before = sandbox.read(file);
        sandbox.write(file, text);
        let said = sandbox.run(&["doctor"]).stdout;
        assert!(said.contains(step), "{said}");
        sandbox.write(file, before);
    }
}

#[test]
fn user_config_goes_under_the_home_folder() {
    let sandbox = sandbox();
    HOSTS.iter().for_each(|host| drop(setup(&sandbox, &[host, "--user"])));
    let written = sandbox.snapshot().0;
    assert!(written.keys().all(|path| path.starts_with("me")), "{written:?}");
    for file in [".claude.json", ".claude/settings.json", ".codex/hooks.json", ".cursor/mcp.json"] {
        assert!(written.contains_key(&format!("me/{file}")), "{file}");
    }
    assert!(written.keys().any(|path| path.ends_with("Code/User/mcp.json")));
}

#[test]
fn files_come_back_to_the_byte_however_they_were_saved() {
    let json = ".gemini/settings.json";
    for (host, file, text) in [
        ("gemini", json, "\u{feff}{\r\n\t// mine\r\n\t\"z\": 1,\r\n\t\"a\": [2,],\r\n}"),
        ("gemini", json, r#"{"z":1,"hooks":{"AfterTool":[]}}"#),
        ("gemini", json, "// mine\n"),
        ("gemini", json, ""),
        ("opencode", "opencode.jsonc", "{ /* mine */ }\n"),
        ("codex", ".codex/config.toml", "\u{feff}# mine\r\nz = 1\r\n\r\n[mcp_servers.a]\r\nb = 2"),
        ("codex", ".codex/config.toml", "mcp_servers = { a = { b = 2 } } # mine\n"),
    ] {
        let sandbox = sandbox();
        sandbox.write(file, text);
        let before = sandbox.snapshot();
        setup(&sandbox, &[host]);
        let after = sandbox.read(file);
        assert!(after.contains("lsp-warden"), "{after}");
        for kept in ["\u{feff}", "mine", "\r\n"] {
            assert_eq!(after.contains(kept), text.contains(kept), "{after:?}");
        }
        assert!(!text.contains('\r') || !after.replace("\r\n", "").contains('\n'), "{after:?}");
        assert!(setup(&sandbox, &[host]).contains("already has"));
        setup(&sandbox, &[host, "--remove"]);
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn removal_keeps_later_edits_and_the_users_own_hooks() {
    let (sandbox, file) = (sandbox(), ".claude/settings.json");
    let theirs =
        json!({"hooks": [{"type": "command", "command": "make && lsp-warden hook claude"}]});
    sandbox.write(file, json!({"model": "a", "hooks": {"PostToolUse": [theirs]}}).to_string());
    setup(&sandbox, &["claude"]);
    let groups = &parsed(&sandbox, file)["hooks"]["PostToolUse"];
    assert_eq!((&groups[0], &groups[1]["hooks"][0]["timeout"]), (&theirs, &json!(30)));
    sandbox.replace(file, "\"a\"", "\"b\"");
    setup(&sandbox, &["claude", "--remove"]);
    assert_eq!(parsed(&sandbox, file), json!({"model": "b", "hooks": {"PostToolUse": [theirs]}}));
}

#[test]
fn one_bad_file_stops_every_write() {
    for (host, file, bytes, cause) in [
        ("claude", ".mcp.json", &b"{\"a\": 1\n\"b\": 2}"[..], "line"),
        ("claude", ".mcp.json", b"{\"mcpServers\": []}", "`mcpServers` is not an object"),
        ("claude", ".mcp.json", b"[]", "JSON object"),
        ("claude", ".mcp.json", b"\xff\xfe{\0}\0", "UTF-8"),
        ("codex", ".codex/config.toml", b"a = ", "line 1"),
    ] {
        let sandbox = sandbox();
        sandbox.write(file, bytes);
        let before = sandbox.snapshot();
        let ran = sandbox.run(&["setup", host]);
        assert_eq!(ran.code, Some(2), "{ran:?}");
        let said = ran.stderr.replace('\\', "/");
        assert!(said.contains(file) && said.contains(cause), "{ran:?}");
        assert_eq!(sandbox.json(&["setup", host])["success"], false);
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn its_records_keep_their_formats() {
    let sandbox = sandbox();
    sandbox.write(".cursor/mcp.json", r#"{"mcpServers":{}}"#);
    setup(&sandbox, &["cursor"]);
    let folder = sandbox.home().join("setup");
    let name = Snapshot::of(&folder).0.into_keys().find(|it| it.ends_with(".json")).unwrap();
    let stored = std::fs::read_to_string(folder.join(name)).unwrap();
    assert_eq!(stored, include_str!("fixtures/setup-original-v1.json"));
    let name = Snapshot::of(&folder).0.into_keys().find(|it| it.ends_with(".made")).unwrap();
    let stored = std::fs::read_to_string(folder.join(name)).unwrap();
    assert_eq!(stored, include_str!("fixtures/setup-made-v1.json"));
    setup(&sandbox, &["cursor", "--remove"]);
    assert!(Snapshot::of(&folder).0.is_empty());
}

#[cfg(unix)]
#[test]
fn links_and_modes_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = sandbox();
    let real = sandbox.write("dotfiles/mcp.json", "{\n  \"a\": 1\n}\n");
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink("dotfiles/mcp.json", sandbox.path(".mcp.json")).unwrap();
    std::fs::hard_link(&real, sandbox.path("twin.json")).unwrap();
    let before = sandbox.snapshot();
    setup(&sandbox, &["claude"]);
    assert!(sandbox.read("twin.json").contains("lsp-warden"));
    setup(&sandbox, &["claude", "--remove"]);
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_binary_in_a_package_runners_cache_is_copied_to_where_it_lasts() {
    for cache in ["_npx/1f/node_modules/it", "uv/archive-v0/Xy/bin", ".cache/pipx/9a/bin"] {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let name = std::path::Path::new(BINARY).file_name().unwrap();
        let cached = folder.path().join(cache);
        std::fs::create_dir_all(&cached).unwrap();
        std::fs::hard_link(BINARY, cached.join(name)).unwrap();
        let sandbox = sandbox().with_binary(cached.join(name)).with_env("PATH", &cached);
        setup(&sandbox, &["claude"]);
        drop(folder);

        let copy = sandbox.home().join("bin").join(name);
        let entry = &parsed(&sandbox, ".mcp.json")["mcpServers"]["lsp-warden"];
        assert_eq!(entry["command"], json!(copy), "{cache}");
        let sandbox = sandbox.with_binary(copy);
        setup(&sandbox, &["claude", "--remove"]);
        assert!(sandbox.snapshot().0.is_empty());
    }
}

#[test]
fn the_copy_is_renewed_while_it_runs() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let name = std::path::Path::new(BINARY).file_name().unwrap();
    let cached = folder.path().join("_npx").join(name);
    std::fs::create_dir(cached.parent().unwrap()).unwrap();
    std::fs::hard_link(BINARY, &cached).unwrap();
    let sandbox = sandbox().with_binary(&cached);
    setup(&sandbox, &["claude"]);
    let bin = sandbox.home().join("bin");
    let sandbox = sandbox.with_binary(bin.join(name));
    let mut running = sandbox.mcp();
    let sandbox = sandbox.with_binary(&cached);
    setup(&sandbox, &["claude"]);
    assert_eq!(running.lsp(json!({"action": "status"}))["success"], true);
    drop(running);
    warden_testkit::wait_until("the old copy to be removed", || {
        setup(&sandbox, &["claude"]);
        bin.join("retired").read_dir().map_or(0, Iterator::count) == 0
    });
    assert_eq!(sandbox.with_binary(bin.join(name)).run(&["--version"]).code, Some(0));
}

#[cfg(unix)]
#[test]
fn a_binary_that_moved_off_the_path_is_quoted_for_the_shell() {
    let sandbox = sandbox();
    setup(&sandbox, &["claude"]);
    // A link, not a copy: a file that is being written cannot be run while other tests fork.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let moved = folder.path().canonicalize().unwrap().join("it's $HOME/lsp-warden");
    std::fs::create_dir(moved.parent().unwrap()).unwrap();
    std::fs::hard_link(BINARY, &moved).unwrap();
    let sandbox = sandbox.with_binary(&moved);
    assert!(setup(&sandbox, &["claude"]).contains("full path"));

    assert_eq!(parsed(&sandbox, ".mcp.json")["mcpServers"]["lsp-warden"]["command"], json!(moved));
    let groups = &parsed(&sandbox, ".claude/settings.json")["hooks"]["PreToolUse"];
    assert_eq!(groups.as_array().unwrap().len(), 2, "one for its tools, and one for ours");
    let script = format!("printf '%s|' {}", groups[0]["hooks"][0]["command"].as_str().unwrap());
    let words =
        std::process::Command::new("/bin/sh").args(["-c", &script]).output().unwrap().stdout;
    assert_eq!(String::from_utf8(words).unwrap(), format!("{}|hook|claude|", moved.display()));

    let sandbox = sandbox.with_binary(BINARY);
    setup(&sandbox, &["claude", "--remove"]);
    assert!(sandbox.snapshot().0.is_empty());
}

/// Runs an entry's command in a shell, which must succeed, and gives what it printed.
fn run_entry(sandbox: &Sandbox, shell: &[&str], command: &str, event: &Value) -> String {
    let (binary, input) = (sandbox.command(), sandbox.write("event.json", event.to_string()));
    let output = std::process::Command::new(warden_testkit::tool(shell[0]).expect("a shell"))
        .args(&shell[1..])
        .arg(command)
        .envs(binary.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .envs([("POWERSHELL_TELEMETRY_OPTOUT", "1"), ("POWERSHELL_UPDATECHECK", "Off")])
        .stdin(std::fs::File::open(input).expect("the event"))
        .output()
        .expect("the shell starts");
    assert!(output.status.success(), "{command} in {shell:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn one_command_serves_sh_and_powershell_and_fails_in_neither_once_the_binary_is_gone() {
    warden_testkit::require!("sh", "pwsh");
    let shells = [&["sh", "-c"][..], &["pwsh", "-NoProfile", "-NonInteractive", "-Command"]];
    for name in ["Program Files (x86)", "it''s $HOME; `a` & \u{2019}\u{201c}é#"] {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let moved = folder.path().join(name).join(Path::new(BINARY).file_name().unwrap());
        std::fs::create_dir(moved.parent().unwrap()).unwrap();
        std::fs::hard_link(BINARY, &moved).unwrap();
        let sandbox = crate::sandbox().with_binary(&moved);
        setup(&sandbox, &["copilot"]);
        assert_eq!(sandbox.json(&["setup", "copilot"])["details"]["changed_files"], json!([]));
        let entry = &parsed(&sandbox, COPILOT_HOOKS)["hooks"]["PreToolUse"][0];
        let event = json!({"hook_event_name": "PreToolUse", "session_id": "s",
            "cwd": sandbox.root(), "tool_name": "lsp-warden-lsp", "tool_input": {}});
        let run = |shell| run_entry(&sandbox, shell, entry["command"].as_str().unwrap(), &event);
        assert_eq!(shells.map(|it| run(it).contains("modifiedArgs")), [true, true], "{entry}");
        drop(folder);
        assert_eq!(shells.map(run), ["", ""]);
    }
}

#[test]
fn a_path_that_an_earlier_release_quoted_is_still_ours() {
    for old in [r"'/it'\''s here/lsp-warden'", r#""C:/Program Files/lsp-warden.exe""#] {
        let (sandbox, file) = (sandbox(), ".github/hooks/lsp-warden.json");
        let entry = |command| json!([{"type": "command", "command": command, "timeout": 30}]);
        let hooks = json!({"PreToolUse": entry(format!("{old} hook vscode"))});
        sandbox.write(file, json!({"hooks": hooks}).to_string());
        setup(&sandbox, &["vscode"]);
        assert_eq!(parsed(&sandbox, file)["hooks"]["PreToolUse"], entry(command("vscode", "")));
    }
}

#[test]
fn copilot_and_goose_are_known_by_their_own_folders() {
    let sandbox = sandbox();
    setup(&sandbox, &["vscode"]);
    setup(&sandbox, &[]);
    let are_there = || [COPILOT_HOOKS, GOOSE_HOOKS].map(|it| sandbox.path(it).exists());
    assert_eq!(are_there(), [false, false]);
    sandbox.write_all(&[("me/.copilot/config.json", "{}"), ("me/.config/goose/config.yaml", "")]);
    setup(&sandbox, &[]);
    assert_eq!(are_there(), [true, true]);
}

#[test]
fn copilots_server_goes_where_it_is_read_and_stays_while_claude_code_needs_it() {
    let has_ours = |sandbox: &Sandbox| {
        let text = |file| std::fs::read_to_string(sandbox.path(file)).unwrap_or_default();
        [".mcp.json", ".github/mcp.json"].map(|file| text(file).contains("lsp-warden"))
    };
    let alone = sandbox();
    setup(&alone, &["copilot"]);
    assert_eq!(has_ours(&alone), [false, true]);
    for removals in [&[&["claude"][..], &["copilot"]][..], &[&["copilot"], &["claude"]], &[&[]]] {
        let sandbox = sandbox();
        sandbox.write(".mcp.json", r#"{"mcpServers": {"theirs": {"command": "it"}}}"#);
        let before = sandbox.snapshot();
        setup(&sandbox, &["copilot"]);
        setup(&sandbox, &["claude"]);
        for host in removals {
            assert_eq!(has_ours(&sandbox), [true, false]);
            setup(&sandbox, &[host, &["--remove"][..]].concat());
        }
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn a_users_own_entry_and_timeout_are_left_alone() {
    let sandbox = sandbox();
    let theirs = [
        (".mcp.json", r#"{"mcpServers":{"lsp-warden":{"command":"/bin/lsp-warden-wrapper"}}}"#),
        (".codex/config.toml", "[mcp_servers.lsp-warden]\nurl = 'http://localhost:1'\n"),
    ];
    sandbox.write_all(&theirs);
    for args in [&["claude"][..], &["codex"], &["claude", "--remove"], &["codex", "--remove"]] {
        setup(&sandbox, args);
        theirs.iter().for_each(|(file, text)| assert_eq!(sandbox.read(file), *text));
    }
    let file = ".gemini/settings.json";
    setup(&sandbox, &["gemini"]);
    let longer = sandbox.read(file).replace(" --timeout 120", "");
    let longer = longer.replace("hook gemini", "hook gemini --timeout 60");
    sandbox.write(file, &longer);
    setup(&sandbox, &["gemini"]);
    assert_eq!(sandbox.read(file), longer);
    setup(&sandbox, &["gemini", "--remove"]);
    assert!(!sandbox.path(file).exists());
}
