//! Reads findings from scanners, sanitizers and advisories.
