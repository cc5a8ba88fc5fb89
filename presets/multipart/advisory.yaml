id: CVE-2024-24762
summary: A Content-Type header takes exponential time to parse
details: >-
  `parse_options_header` matches options with a pattern that backtracks. A crafted value of a few dozen bytes stalls
  the process.
affected:
  - package: {ecosystem: PyPI, name: python-multipart}
    ranges:
      - type: ECOSYSTEM
        events:
          - introduced: "0"
          - fixed: "0.0.7"
database_specific:
  cwe_ids:
    - CWE-1333
  severity: HIGH
