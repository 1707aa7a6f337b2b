//! `plugin.toml`, as proto/manifest defines it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::provider::Preset;

/// The most that a tool can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// It has no side effects.
    #[default]
    Reads,
    /// It changes files or other data.
    Writes,
    /// It runs commands.
    Runs,
    /// It sends something to others.
    Sends,
}

/// A right to files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// Reading and listing.
    Read,
    /// Also writing and removing.
    Write,
}

#[derive(Default, Serialize)]
pub struct Manifest {
    pub name: String,
    pub kind: &'static str,
    pub version: String,
    pub description: Option<String>,
    pub protocol: u32,
    pub runtime: &'static str,
    pub exec: Vec<String>,
    pub config: Option<Config>,
    pub permissions: Permissions,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolInfo>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub presets: Vec<Preset>,
}

#[derive(Serialize)]
pub struct Config {
    pub schema: String,
}

#[derive(Default, Serialize)]
pub struct Permissions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<SecretUse>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<Folder>,
    pub memory_mb: Option<u32>,
    pub data: Option<bool>,
    pub roots: Option<Access>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub host: Vec<String>,
}

#[derive(Serialize)]
pub struct SecretUse {
    pub name: String,
    pub hosts: Vec<String>,
}

#[derive(Serialize)]
pub struct Folder {
    pub path: String,
    pub access: Access,
}

#[derive(Clone, Default, Serialize)]
pub struct ToolInfo {
    pub name: String,
    pub description: String,
    pub effect: Effect,
    pub parameters: String,
    pub everyday: Option<bool>,
    pub repeatable: Option<bool>,
    pub outside: Option<bool>,
    pub private: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub urls: Vec<String>,
    pub network: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reads_when: BTreeMap<String, Vec<String>>,
}
