id: CVE-2026-40491
summary: An archive's members are written outside the destination
details: >-
  `extractall` hands a tar file to the library without a filter, which allows a name or a link in it to lead anywhere.
affected:
  - package: {ecosystem: PyPI, name: gdown}
    ranges:
      - type: ECOSYSTEM
        events:
          - introduced: "0"
          - fixed: "5.2.2"
database_specific:
  cwe_ids:
    - CWE-22
