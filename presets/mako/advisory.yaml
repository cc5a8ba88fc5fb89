id: CVE-2026-41205
summary: Path traversal by a template name that starts with a double slash
details: >-
  `TemplateLookup` strips every leading slash from a name, and `Template` only one before its check. That allows a
  name to leave the template folder.
affected:
  - package: {ecosystem: PyPI, name: mako}
    ranges:
      - type: ECOSYSTEM
        events:
          - introduced: "0"
          - fixed: "1.3.11"
database_specific:
  cwe_ids:
    - CWE-22
