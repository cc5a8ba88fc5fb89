//! A run's evidence as one file.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::adopt::CHECKSUMS;
use super::{Named, Service};
use crate::Refusal;

pub async fn evidence(State(service): State<Arc<Service>>, Named(entry): Named) -> Result<impl IntoResponse, Refusal> {
    let mut folders = service.folders(&entry);
    folders.retain(|folder| folder.join(CHECKSUMS).is_file());
    if folders.is_empty() {
        return Err(Refusal::new(StatusCode::CONFLICT, format!("run {} has no finished run folder", entry.id)));
    }
    let packed = tokio::task::spawn_blocking(move || pack(&folders)).await.map_err(Refusal::internal)?;
    let name = format!("attachment; filename=\"provefix-run-{}.tar.gz\"", entry.id);
    Ok((
        [(CONTENT_TYPE, "application/gzip".to_owned()), (CONTENT_DISPOSITION, name)],
        packed.map_err(Refusal::internal)?,
    ))
}

fn pack(folders: &[PathBuf]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    archive.follow_symlinks(false);
    for folder in folders {
        archive.append_dir_all(folder.file_name().unwrap_or_default(), folder)?;
    }
    archive.into_inner()?.finish()
}
