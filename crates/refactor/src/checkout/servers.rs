//! From files to running servers.

use std::path::Path;

use serde_json::Value;
use warden_lsp_proto::ResponseError;
use warden_server_manager::{self as manager, OnTimeout, Server};

use super::Checkout;
use crate::Error;

impl Checkout {
    /// A file's primary server, running and in step with the disk.
    pub async fn server_for(&self, file: &Path) -> Result<Server, Error> {
        Ok(self.server(&self.primary(file)?, Some(file)).await?)
    }

    /// Sends a request that a server may not support. Capabilities can be registered late, so it
    /// is sent in any case; but nothing from a server that does not offer it is not "none".
    pub async fn ask(&self, server: &Server, method: &str, params: Value) -> Result<Value, Error> {
        let unsupported =
            || Error::Unsupported { server: server.launch().id.clone(), method: method.to_owned() };
        match server.request(method, params, self.deadline, OnTimeout::Cancel).await {
            Err(manager::Error::Response { error, .. })
                if error.code == ResponseError::METHOD_NOT_FOUND =>
            {
                Err(unsupported())
            }
            Ok(nothing) if is_nothing(&nothing) && server.offers(method).is_none() => {
                Err(unsupported())
            }
            outcome => Ok(outcome?),
        }
    }
}

fn is_nothing(result: &Value) -> bool {
    result.is_null() || result.as_array().is_some_and(Vec::is_empty)
}
