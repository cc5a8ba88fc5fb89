use std::path::Path;

use provefix_agent::{Objection, Remark, Scratch};
use provefix_engine::{Finished, Observer, PatchSource, Request, Showing};
use provefix_evidence::GateResult;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::arguments::{Arguments, Problem, schemas, write};

struct Call<'a> {
    request: Request,
    arguments: Arguments,
    folder: &'a Path,
    observer: Observer,
}

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    takes: &'static [&'static str],
    run: fn(Call<'_>) -> Result<Value, Problem>,
}

pub const TOOLS: [Tool; 3] = [
    Tool {
        name: "get_context",
        description: "Gives a flaw's finding and evidence, the source along its stack with the callers, and the rules \
            for a patch. For a weakness class alone it gives the suspected places. It runs nothing.",
        takes: &["cwe", "location", "finding"],
        run: |call| Ok(provefix_engine::context(&call.request)?),
    },
    Tool {
        name: "try_reproducer",
        description: "Runs tests or a crashing input on the flawed project, in a sandbox, and says whether they show \
            the flaw. A test that breaks for another reason, such as an import error, does not.",
        takes: &["cwe", "location", "finding", "tests", "input_base64", "base"],
        run: try_reproducer,
    },
    Tool {
        name: "verify_patch",
        description: "Judges `patch`, or else all edits since `base` (by default HEAD), by running it: the reproducer, \
            the suite, variants of the attack, legitimate inputs and mutants. Unless the verdict is `verified`, \
            `counter_evidence` holds the input, test or line to mend.",
        takes: &["cwe", "location", "finding", "tests", "input_base64", "patch", "base"],
        run: verify_patch,
    },
];

pub fn list() -> Vec<Value> {
    let schemas = schemas();
    let describe = |tool: &Tool| {
        let properties: Map<_, _> = tool.takes.iter().map(|name| (name.to_string(), schemas[name].clone())).collect();
        let schema = json!({ "type": "object", "properties": properties, "additionalProperties": false });
        json!({ "name": tool.name, "description": tool.description, "inputSchema": schema })
    };
    TOOLS.iter().map(describe).collect()
}

impl Tool {
    pub fn call(&self, fixed: &Request, given: &Value, observer: Observer) -> Result<Value, Problem> {
        let mut names = given.as_object().into_iter().flat_map(Map::keys);
        if let Some(unknown) = names.find(|name| !self.takes.contains(&name.as_str())) {
            return Err(Problem(format!("{} takes no `{unknown}`, only {}", self.name, self.takes.join(", "))));
        }
        let arguments = Option::<Arguments>::deserialize(given).map_err(|error| Problem(error.to_string()))?;
        let (arguments, folder) = (arguments.unwrap_or_default(), Scratch::private_folder()?);
        (self.run)(Call {
            request: arguments.request(fixed, folder.path())?,
            arguments,
            folder: folder.path(),
            observer,
        })
    }
}

fn try_reproducer(Call { request, arguments, observer, .. }: Call<'_>) -> Result<Value, Problem> {
    let showing = provefix_engine::reproduce(&request, arguments.base.as_deref(), observer)?;
    let reason = if let Showing::Not(reason, _) = showing { Some(reason) } else { None };
    Ok(
        json!({ "reproduced": matches!(showing, Showing::Flaw(_)), "reason": reason, "claims": Remark::of(showing.claims()) }),
    )
}

fn verify_patch(Call { request, arguments, folder, observer }: Call<'_>) -> Result<Value, Problem> {
    let source = match (arguments.patch, arguments.base) {
        (Some(_), Some(_)) => return Err(Problem("give `patch` or `base`, and not both".to_owned())),
        (Some(patch), None) => PatchSource::Files(vec![write(folder, "patch", patch.as_bytes())?]),
        (None, base) => PatchSource::Since(base.unwrap_or_else(|| "HEAD".to_owned())),
    };
    let Finished { report, run_dir, .. } = provefix_engine::verify(&request, &source, observer)?.remove(0);
    let brief = |gate: &GateResult| json!({ "name": gate.name, "status": gate.status, "required": gate.required, "summary": gate.summary });
    Ok(json!({
        "verdict": report.verdict,
        "reason": report.reason,
        "headline": report.headline,
        "counter_evidence": Objection::of(&report.gates),
        "gates": Vec::from_iter(report.gates.iter().map(brief)),
        "notes": report.notes,
        "not_checked": report.not_checked,
        "trials": report.trials,
        "digest": report.digest,
        "run_dir": run_dir.to_string_lossy(),
    }))
}
