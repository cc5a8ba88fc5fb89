//! The names in a run folder.

use crate::Sha256;

pub const CHECKSUMS: &str = "SHA256SUMS";
pub const CONFIGURATION: &str = "config.json";
pub const CONTEXT: &str = "context.json";
pub const EVIDENCE_INPUT: &str = "evidence.input.json";
pub const FINDING_FINAL: &str = "finding.final.json";
pub const FINDING_INPUT: &str = "finding.input.json";
pub const LEDGER: &str = "ledger.jsonl";
pub const MARKDOWN: &str = "report.md";
pub const ORIGIN: &str = "origin.json";
/// Runs of earlier releases have none.
pub const PAGE: &str = "report.html";
pub const PATCH: &str = "candidate.patch";
pub const PROPOSAL: &str = "patch-proposal.json";
pub const REPORT: &str = "verification-report.json";
pub const STATISTICS: &str = "patch-stats.json";
pub const TESTS_PATCH: &str = "tests.patch";

/// Runs of earlier releases have none of these three.
pub const ATTESTATION: &str = "attestation.json";
pub const PUBLIC_KEY: &str = "attestation.pub";
pub const VEX: &str = "openvex.json";

pub const OBJECTS: &str = "objects";
pub const TESTS: &str = "tests";

/// What every finished run holds, apart from its checksums.
pub const FILES: [&str; 13] = [
    CONFIGURATION,
    CONTEXT,
    EVIDENCE_INPUT,
    FINDING_FINAL,
    FINDING_INPUT,
    LEDGER,
    MARKDOWN,
    ORIGIN,
    PATCH,
    PROPOSAL,
    REPORT,
    STATISTICS,
    TESTS_PATCH,
];

pub fn object(hash: Sha256) -> String {
    format!("{OBJECTS}/{hash}")
}

pub fn test(path: &str) -> String {
    format!("{TESTS}/{path}")
}
