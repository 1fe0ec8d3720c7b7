//! What keeps a host from running hooks that are set up, and that no restart mends.

use std::path::Path;

use serde_json::Value;
use warden_catalog::{Environment, parse_settings};

use super::config_file::ConfigFile;
use super::host::Host;
use super::{NAME, shell};

/// The first such thing in the host's files, as the step that mends it.
pub(crate) fn obstacle(host: Host, project: &Path) -> Option<String> {
    let of_user = host.user_files(&Environment::from_process()).unwrap_or_default();
    host.project_files(project).into_iter().chain(of_user).find_map(|(path, _)| {
        path.extension().filter(|it| *it == "json")?;
        let text = ConfigFile::read(&path).ok()?.text.filter(|it| !it.trim().is_empty())?;
        let shown = path.strip_prefix(project).unwrap_or(&path).display();
        let Some(config) = parse_settings(&path, text.trim_start_matches('\u{feff}')) else {
            return Some(format!("mend {shown}, which is not valid JSON."));
        };
        if config["disableAllHooks"] == true {
            return Some(format!("take `disableAllHooks` out of {shown}."));
        }
        let (name, gone) = (host.name(), lost_program(&config["hooks"], host)?);
        Some(format!("run `{NAME} setup {name}` again, since {shown} names {gone}, which is gone."))
    })
}

/// The full path in one of our hooks' commands, where no file is.
fn lost_program(hooks: &Value, host: Host) -> Option<String> {
    match hooks {
        Value::Array(all) => all.iter().find_map(|it| lost_program(it, host)),
        Value::Object(all) => all.values().find_map(|it| lost_program(it, host)),
        _ => {
            let (word, _) = hooks.as_str()?.split_once(&format!(" hook {}", host.name()))?;
            // Anything else is a command of the user's own, which only a shell can read.
            let path = shell::unquote(word).filter(|path| !path.contains('$'))?;
            (Path::new(&path).is_absolute() && !Path::new(&path).exists()).then_some(path)
        }
    }
}
