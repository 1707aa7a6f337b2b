use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::manifest::ToolInfo;
use crate::schema::{self, JUDGED};
use crate::wire::decode;
use crate::{Call, Effect, NoSettings, Result};

type Run<S> = dyn FnMut(&Call<S>, &str) -> Result<String>;

/// A function that the model can call. `S` is the type of the plugin's settings.
#[must_use]
pub struct Tool<S = NoSettings> {
    pub(crate) info: ToolInfo,
    parameters: fn() -> Result<Schema>,
    run: Box<Run<S>>,
}

impl<S> Tool<S> {
    /// Makes a tool of a function, whose result, or else its error, is what the model reads.
    ///
    /// `A` is a struct with a field for each argument, described by its doc comment.
    pub fn new<A: DeserializeOwned + JsonSchema>(
        name: &str,
        description: &str,
        effect: Effect,
        mut run: impl FnMut(&Call<S>, A) -> Result<String> + 'static,
    ) -> Self {
        Self {
            info: ToolInfo {
                name: name.to_owned(),
                description: description.to_owned(),
                effect,
                ..ToolInfo::default()
            },
            parameters: schema::derive::<A>,
            run: Box::new(move |call, arguments| {
                let parsed = parse(arguments).map_err(|error| format!("bad arguments: {error}"))?;
                run(call, parsed)
            }),
        }
    }

    /// Always offers the tool to the model, which otherwise loads it when it needs it.
    pub fn everyday(mut self) -> Self {
        self.info.everyday = Some(true);
        self
    }

    /// Says that the same call may give another result, though the agent changed nothing.
    pub fn repeatable(mut self) -> Self {
        self.info.repeatable = Some(true);
        self
    }

    /// Says that its results hold text from strangers, such as a web page.
    pub fn outside(mut self) -> Self {
        self.info.outside = Some(true);
        self
    }

    /// Keeps the tool to the owner: nobody else is told of it, or may call it.
    pub fn private(mut self) -> Self {
        self.info.private = Some(true);
        self
    }

    /// Says that a call only reads if an argument has one of these values, whatever the tool's effect.
    pub fn reads_when(mut self, argument: &str, values: &[&str]) -> Self {
        self.info.reads_when.insert(
            argument.to_owned(),
            values.iter().map(ToString::to_string).collect(),
        );
        self
    }

    /// Completes its entry of the manifest from the type of its arguments.
    pub(crate) fn declare(&self) -> Result<ToolInfo> {
        let (mut info, mut parameters) = (self.info.clone(), (self.parameters)()?);
        let properties = parameters
            .ensure_object()
            .entry("properties")
            .or_insert(json!({}));
        for (name, property) in properties.as_object_mut().into_iter().flatten() {
            let judged = property
                .as_object_mut()
                .and_then(|property| property.remove(JUDGED));
            match judged.as_ref().and_then(Value::as_str) {
                Some("path") => info.paths.push(name.clone()),
                Some("command") => info.commands.push(name.clone()),
                Some("url") => info.urls.push(name.clone()),
                Some(_) if info.network.is_some() => {
                    return Err("only one argument may be a Network".into());
                }
                Some(_) => info.network = Some(name.clone()),
                None => {}
            }
        }
        if schema::uses(&mut parameters, JUDGED) {
            return Err("a Path, Command, Url or Network must be an argument of its own, or the policy would miss it".into());
        }
        info.parameters = serde_json::to_string(&parameters)?;
        Ok(info)
    }
}

/// Goes by way of a map, because serde would also fill a struct from a list.
fn parse<A: DeserializeOwned>(arguments: &str) -> serde_json::Result<A> {
    serde_json::from_value(Value::Object(serde_json::from_str(arguments)?))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CallRequest {
    tool: String,
    arguments: Option<String>,
    max_output: usize,
    timezone: String,
    conversation: String,
    caller: String,
}

/// Answers `Tools/Call`.
pub(crate) fn serve<S>(tools: &mut [Tool<S>], call: Call<S>, body: Option<Value>) -> Result<Value> {
    let CallRequest {
        tool: name,
        arguments,
        max_output,
        timezone,
        conversation,
        caller,
    } = decode(body)?;
    let call = Call {
        max_output,
        timezone,
        conversation,
        caller,
        ..call
    };
    let result = match tools.iter_mut().find(|tool| tool.info.name == name) {
        Some(tool) => (tool.run)(&call, arguments.as_deref().unwrap_or("{}")),
        None => Err(format!("the plugin has no tool named {name:?}").into()),
    };
    Ok(match result {
        Ok(output) => json!({ "output": output }),
        Err(error) => json!({ "output": error.to_string(), "failed": true }),
    })
}
