id: CVE-2024-22195
summary: An invalid key given to the xmlattr filter adds HTML attributes
details: >-
  `xmlattr` escapes each key and writes it as it is. A key with a space therefore allows a second attribute, such as
  an event handler.
affected:
  - package: {ecosystem: PyPI, name: jinja2}
    ranges:
      - type: ECOSYSTEM
        events:
          - introduced: "0"
          - fixed: "3.1.3"
database_specific:
  cwe_ids:
    - CWE-79
  severity: MODERATE
