id: CVE-2022-29217
aliases: [GHSA-ffqj-6fqr-9h24]
summary: Some formats of public key are taken as an HMAC secret
details: >-
  The HMAC algorithm refuses public keys by a list of markers, which lacks some SSH formats. That allows whoever knows
  such a key to sign a token with it.
affected:
  - package: {ecosystem: PyPI, name: pyjwt}
    ranges:
      - type: ECOSYSTEM
        events:
          - introduced: "1.5.0"
          - fixed: "2.4.0"
database_specific:
  cwe_ids:
    - CWE-327
  severity: HIGH
