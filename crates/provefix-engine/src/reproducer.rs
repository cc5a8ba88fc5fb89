//! A bare crashing input. It becomes a regression test, so the run folder keeps it and the digest covers it.

use provefix_evidence::{File, FileChange, Sha256};
use provefix_intake::{bundled_reproducer, read_evidence};
use provefix_project::{Language, reproducer_path};

use crate::inputs::read_file;
use crate::workspace::Workspace;
use crate::{Error, Request};

/// Also settles what the finding and its evidence tell about the build.
pub fn place_reproducer(request: &Request, workspace: &mut Workspace) -> Result<Option<FileChange>, Error> {
    // The evidence may be any file that the user wants kept.
    let evidence = request.evidence.as_deref().and_then(|path| read_evidence(path).ok());
    let bundled = request.evidence.as_deref().filter(|_| evidence.is_some());
    let file = request
        .reproducer
        .clone()
        .map_or_else(|| bundled.map_or(Ok(None), bundled_reproducer), |file| Ok(Some(file)))?;
    let (config, tree) = (&mut workspace.config, &workspace.tree);
    // A data race shows only to the detector.
    if request.finding.cwe.is_some_and(|cwe| matches!(cwe.0, 362 | 366)) && tree.contains("go.mod") {
        config.go.build_args.get_or_insert_with(|| vec!["-race".to_owned()]);
    }
    let bytes = match &file {
        Some(file) => read_file(file)?,
        None if config.gates.reproduce_alone() => Vec::new(),
        None => return Ok(None),
    };
    if let Some(file) =
        file.as_ref().filter(|_| request.finding.reproducer.is_some_and(|hash| hash != Sha256::of(&bytes)))
    {
        return Err(provefix_intake::Error::ReproducerChanged(file.clone()).into());
    }
    config.language = Some(Language::for_bare_input(tree, config)?);
    config.c.needs_target = true;
    if config.gates.reproducer.is_empty() {
        config.c.fuzz_target = config.c.fuzz_target.take().or(evidence.and_then(|own| own.target_name));
    }
    let sanitizer = match request.finding.tool.as_deref() {
        Some("ThreadSanitizer") => Some("thread"),
        Some("MemorySanitizer") => Some("memory"),
        Some("AddressSanitizer" | "LeakSanitizer") => Some("address"),
        _ => None,
    };
    if config.c.sanitizers.is_empty() {
        config.c.sanitizers.extend(sanitizer.map(String::from));
    }
    // A program may go by the ending of a file's name. A build must not take the input for code.
    let extension = file.as_ref().and_then(|file| file.extension()?.to_str());
    let is_plain = |own: &&str| {
        own.chars().all(|letter| letter.is_ascii_alphanumeric()) && !provefix_project::c::is_code(&format!(".{own}"))
    };
    let path = reproducer_path(&bytes, extension.filter(is_plain));
    let before = tree.read(&path).map_err(Error::io(&workspace.directory.join(&path)))?;
    Ok(Some(FileChange { path, before, after: Some(File::new(bytes)) }))
}
