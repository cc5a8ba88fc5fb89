id: CVE-2024-4340
summary: Deeply nested brackets exhaust the recursion limit
details: >-
  Each level of nesting adds a frame to the stack, so a crafted statement ends in a `RecursionError` that callers do
  not expect.
affected:
  - package: {ecosystem: PyPI, name: sqlparse}
    ranges:
      - type: ECOSYSTEM
        events:
          - introduced: "0"
          - fixed: "0.5.0"
database_specific:
  cwe_ids:
    - CWE-674
  severity: HIGH
