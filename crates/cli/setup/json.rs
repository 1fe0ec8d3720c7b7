//! Our entries in JSON, which may have comments and trailing commas.

use anyhow::Context;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::NAME;
use super::hooks::Hook;
use super::host::{Host, Part};
use super::program::{Program, timeout_option};

const READ_RULE: &str = "mcp__lsp-warden__lsp_read";

/// What no host reads is refused, rather than handed back still broken.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Appends what is missing. Of an entry that is there, only the program and the limits that
/// nobody changed are brought up to date.
pub(super) fn add(
    text: &str,
    host: Host,
    parts: &[Part],
    program: &Program,
) -> anyhow::Result<String> {
    let root = CstRootNode::parse(text, &JSONC)?;
    let top = root.object_value_or_create().context("it does not hold a JSON object")?;
    for part in parts {
        if let Some((key, value)) = host.heading(*part).filter(|(key, _)| top.get(key).is_none()) {
            top.append(key, value);
        }
        match part {
            Part::Hooks => add_hooks(&table(&top, "hooks")?, host, program)?,
            Part::ReadRule => {
                let rules = table(&top, "permissions")?.array_value_or_create("allow");
                let rules = rules.context("`permissions.allow` is not a list")?;
                if !rules.elements().iter().any(is_read_rule) {
                    rules.append(READ_RULE.into());
                }
            }
            Part::Plugin => {}
            Part::Mcp => add_server(&table(&top, host.servers_key())?, host, program),
        }
    }
    Ok(root.to_string())
}

fn table(parent: &CstObject, key: &str) -> anyhow::Result<CstObject> {
    parent.object_value_or_create(key).with_context(|| format!("`{key}` is not an object"))
}

fn add_hooks(events: &CstObject, host: Host, program: &Program) -> anyhow::Result<()> {
    for hook in host.hooks() {
        let groups = events.array_value_or_create(hook.event);
        let groups = groups.with_context(|| format!("`hooks.{}` is not a list", hook.event))?;
        let matcher = |group: &CstNode| text_of(&value_of(&group.as_object()?, "matcher")?);
        let same = groups.elements().into_iter().filter(|it| hook.is(matcher(it).as_deref()));
        let ours: Vec<_> = same.flat_map(|group| our_handlers(&group, host, program)).collect();
        for handler in &ours {
            update_handler(handler, &hook, host, program);
        }
        if ours.is_empty() {
            let handler = object([
                ("type", "command".into()),
                ("command", program.hook(host, &hook.option).into()),
                ("timeout", CstInputValue::Number(hook.timeout.to_string())),
            ]);
            if host.has_flat_hooks() {
                groups.append(handler);
                continue;
            }
            let matcher = hook.matcher.map(|matcher| ("matcher", matcher.into()));
            let handlers = ("hooks", CstInputValue::Array(vec![handler]));
            // Last, since Codex ties its trust in a hook to the hook's position.
            groups.append(object(matcher.into_iter().chain([handlers])));
        }
    }
    Ok(())
}

/// The command's `--timeout` and the host's timeout are raised together or not at all, since the
/// host kills a hook that outlasts it. Where the user chose either, both stay.
fn update_handler(handler: &CstObject, hook: &Hook, host: Host, program: &Program) {
    let now = value_of(handler, "command").as_ref().and_then(text_of).unwrap_or_default();
    let mut option = timeout_option(&now);
    if option.is_empty()
        && !hook.option.is_empty()
        && let Some(timeout) = value_of(handler, "timeout").and_then(|it| it.as_number_lit())
        && timeout.to_string() == host.usual_timeout().to_string()
    {
        timeout.set_raw_value(hook.timeout.to_string());
        option = &hook.option;
    }
    set_text(value_of(handler, "command"), &program.hook(host, option));
}

fn add_server(servers: &CstObject, host: Host, program: &Program) {
    let (ours, program) = (program, program.as_str());
    let list = |words: &[&str]| CstInputValue::Array(words.iter().map(|&it| it.into()).collect());
    let (command, args) = (("command", program.into()), ("args", list(&["mcp"])));
    let entry = match host {
        Host::Opencode => object([("type", "local".into()), ("command", list(&[program, "mcp"]))]),
        Host::Gemini | Host::Goose => object([command, args]),
        _ => object([("type", "stdio".into()), command, args]),
    };
    let Some(existing) = servers.get(NAME) else {
        servers.append(NAME, entry);
        return;
    };
    set_text(our_word(&existing, ours), program);
}

/// Where an MCP entry names this program. One with a URL or a wrapper is the user's own.
fn our_word(entry: &CstObjectProp, program: &Program) -> Option<CstNode> {
    let command = value_of(&entry.object_value()?, "command")?;
    let word = match command.as_array() {
        Some(words) => words.elements().into_iter().next()?,
        None => command,
    };
    text_of(&word).is_some_and(|path| program.is(&path)).then_some(word)
}

/// Takes our entries out, with the containers that this leaves empty.
pub(super) fn remove(
    text: &str,
    host: Host,
    parts: &[Part],
    program: &Program,
) -> anyhow::Result<String> {
    let root = CstRootNode::parse(text, &JSONC)?;
    let Some(top) = root.object_value() else { return Ok(text.into()) };
    for part in parts {
        match part {
            Part::Hooks => remove_hooks(&top, host, program),
            Part::ReadRule => remove_read_rule(&top),
            Part::Plugin => {}
            Part::Mcp => {
                let key = host.servers_key();
                if let Some(entry) = top.object_value(key).and_then(|servers| servers.get(NAME))
                    && our_word(&entry, program).is_some()
                {
                    entry.remove();
                    prune(&top, key);
                }
            }
        }
    }
    Ok(root.to_string())
}

fn remove_hooks(top: &CstObject, host: Host, program: &Program) {
    let Some(events) = top.object_value("hooks") else { return };
    for event in host.hooks().into_iter().map(|hook| hook.event) {
        for group in events.array_value(event).map(|it| it.elements()).unwrap_or_default() {
            let ours = our_handlers(&group, host, program);
            if ours.is_empty() {
                continue;
            }
            if ours.len() < handlers(&group, host).len() {
                ours.into_iter().for_each(CstObject::remove);
                continue;
            }
            group.remove();
            prune(&events, event);
            prune(top, "hooks");
        }
    }
}

fn is_read_rule(rule: &CstNode) -> bool {
    text_of(rule).is_some_and(|rule| rule == READ_RULE)
}

fn remove_read_rule(top: &CstObject) {
    let Some(permissions) = top.object_value("permissions") else { return };
    let rules = permissions.array_value("allow").map(|it| it.elements()).unwrap_or_default();
    if let Some(rule) = rules.into_iter().find(is_read_rule) {
        rule.remove();
        prune(&permissions, "allow");
        prune(top, "permissions");
    }
}

fn handlers(group: &CstNode, host: Host) -> Vec<CstNode> {
    if host.has_flat_hooks() {
        return vec![group.clone()];
    }
    let handlers = group.as_object().and_then(|group| group.array_value("hooks"));
    handlers.map(|it| it.elements()).unwrap_or_default()
}

fn our_handlers(group: &CstNode, host: Host, program: &Program) -> Vec<CstObject> {
    let is_ours = |handler: &CstObject| {
        let command = value_of(handler, "command").as_ref().and_then(text_of);
        command.is_some_and(|command| program.wrote(&command, host))
    };
    handlers(group, host).iter().filter_map(CstNode::as_object).filter(is_ours).collect()
}

fn prune(parent: &CstObject, key: &str) {
    if let Some(property) = parent.get(key)
        && property.value().is_some_and(|value| is_hollow(&value.to_string()))
    {
        property.remove();
    }
}

/// An empty object or list, with not even a comment in it.
fn is_hollow(text: &str) -> bool {
    matches!(text.split_whitespace().collect::<String>().as_str(), "{}" | "[]")
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a str, CstInputValue)>) -> CstInputValue {
    CstInputValue::Object(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn value_of(object: &CstObject, key: &str) -> Option<CstNode> {
    object.get(key)?.value()
}

fn text_of(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn set_text(node: Option<CstNode>, text: &str) {
    if let Some(literal) = node.and_then(|node| node.as_string_lit())
        && literal.decoded_value().ok().as_deref() != Some(text)
    {
        literal.set_raw_value(Value::from(text).to_string());
    }
}
