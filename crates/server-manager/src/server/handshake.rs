//! `initialize`: what we can do, and what the server can.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;
use warden_lsp_proto::path_to_uri;

use crate::Error;
use crate::shared::Core;
use crate::shared::capabilities::Capabilities;

/// The longest timeout that a call can have. A start outlives the call that asked for it.
const START_LIMIT: Duration = Duration::from_secs(300);

impl Core {
    pub(super) async fn initialize(&self) -> Result<(), String> {
        let launch = &self.launch;
        let mut capabilities = client_capabilities();
        merge(&mut capabilities, &launch.behaviour.client_capabilities);
        // A server exits when it cannot see this process, as it cannot from a container.
        let owner = (!self.route().is_wrapped()).then(std::process::id);
        let mut params = json!({
            "processId": owner,
            "clientInfo": { "name": "lsp-warden", "version": env!("CARGO_PKG_VERSION") },
            "rootUri": path_to_uri(&launch.root),
            "rootPath": launch.root.to_string_lossy(),
            "workspaceFolders": self.workspace_folders(),
            "capabilities": capabilities,
        });
        if !launch.initialization_options.is_null() {
            params["initializationOptions"] = launch.initialization_options.clone();
        }
        let result = match self.request("initialize", params, Instant::now() + START_LIMIT).await {
            Ok(result) => result,
            Err(Error::Response { error, .. }) => return Err(error.message),
            Err(_) => return Err("it did not answer `initialize`".to_owned()),
        };
        let mut state = self.state();
        state.capabilities.announce(Capabilities::from_initialize(result));
        state.notify("initialized", json!({}));
        if !launch.settings.is_null() {
            state
                .notify("workspace/didChangeConfiguration", json!({ "settings": launch.settings }));
        }
        state.initialized = true;
        self.updated.notify_waiters();
        Ok(())
    }

    pub(crate) fn workspace_folders(&self) -> Value {
        let name = self.launch.root.file_name().unwrap_or_default().to_string_lossy();
        json!([{ "uri": path_to_uri(&self.launch.root), "name": name }])
    }
}

/// Only what is implemented: no snippets, and UTF-16 alone so that raw requests mean one thing.
fn client_capabilities() -> Value {
    let dynamic = json!({ "dynamicRegistration": true });
    let linked = json!({ "dynamicRegistration": true, "linkSupport": true });
    let symbol_kinds = json!({ "valueSet": (1..=26).collect::<Vec<u8>>() });
    let action_kinds = ["", "quickfix", "refactor", "source"];
    json!({
        "general": { "positionEncodings": ["utf-16"] },
        "window": { "workDoneProgress": true },
        "experimental": { "serverStatusNotification": true },
        "workspace": {
            "applyEdit": true,
            "configuration": true,
            "workspaceFolders": true,
            "workspaceEdit": {
                "documentChanges": true,
                "resourceOperations": ["create", "rename", "delete"],
                "failureHandling": "transactional",
                "changeAnnotationSupport": {},
            },
            "didChangeWatchedFiles": { "dynamicRegistration": true, "relativePatternSupport": true },
            "symbol": { "dynamicRegistration": true, "symbolKind": symbol_kinds },
            "executeCommand": dynamic,
            "fileOperations": { "dynamicRegistration": true, "willRename": true, "didRename": true },
        },
        "textDocument": {
            "synchronization": { "didSave": true },
            "publishDiagnostics": {
                "versionSupport": true,
                "relatedInformation": true,
                "dataSupport": true,
            },
            "diagnostic": dynamic,
            "definition": linked,
            "typeDefinition": linked,
            "implementation": linked,
            "references": dynamic,
            "callHierarchy": dynamic,
            "typeHierarchy": dynamic,
            "formatting": dynamic,
            "hover": { "dynamicRegistration": true, "contentFormat": ["markdown", "plaintext"] },
            "documentSymbol": {
                "dynamicRegistration": true,
                "hierarchicalDocumentSymbolSupport": true,
                "symbolKind": symbol_kinds,
            },
            "rename": { "dynamicRegistration": true, "prepareSupport": true, "honorsChangeAnnotations": true },
            "codeAction": {
                "dynamicRegistration": true,
                "isPreferredSupport": true,
                "dataSupport": true,
                "resolveSupport": { "properties": ["edit"] },
                "codeActionLiteralSupport": { "codeActionKind": { "valueSet": action_kinds } },
            },
        },
    })
}

fn merge(base: &mut Value, patch: &Value) {
    let (Some(base), Some(patch)) = (base.as_object_mut(), patch.as_object()) else { return };
    for (key, value) in patch {
        match (base.get_mut(key), value) {
            (_, Value::Bool(false)) => drop(base.remove(key)),
            (Some(inner @ Value::Object(_)), Value::Object(_)) => merge(inner, value),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}
