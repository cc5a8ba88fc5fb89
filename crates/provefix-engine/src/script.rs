//! A report's script. It becomes a regression test, so the run folder keeps it and the digest covers it.

use provefix_evidence::FileChange;
use provefix_project::{Language, Script, Symptom};

use crate::inputs::read_file;
use crate::workspace::Workspace;
use crate::{Error, Request};

/// The script, and the test that runs it if it takes one.
pub fn place_script(request: &Request, workspace: &mut Workspace) -> Result<Vec<FileChange>, Error> {
    let Some((file, symptom)) = &request.script else { return Ok(Vec::new()) };
    let Workspace { tree, config, directory, .. } = workspace;
    let (name, language) = (file.to_string_lossy(), Language::of(tree, config)?);
    let (script, files) = Script::new(&name, &read_file(file)?, symptom.clone(), language)
        .ok_or_else(|| Error::UnknownScript(file.clone()))?;
    if let Symptom::Timeout(seconds) = symptom {
        config.test_cpu_seconds = config.test_cpu_seconds.max(*seconds);
    }
    config.script = Some(script);
    let place = |(path, after): (String, _)| {
        let before = tree.read(&path).map_err(Error::io(&directory.join(&path)))?;
        Ok(FileChange { path, before, after: Some(after) })
    };
    files.into_iter().map(place).collect()
}
