id: CVE-2023-32681
summary: A redirect to an HTTPS address carries the Proxy-Authorization header to the destination
details: >-
  `rebuild_proxies` puts the proxy's credentials on each redirected request. Inside a TLS tunnel the proxy cannot take
  them off again, so they leak to the server.
affected:
  - package: {ecosystem: PyPI, name: requests}
    ranges:
      - type: ECOSYSTEM
        events:
          - introduced: "2.3.0"
          - fixed: "2.31.0"
database_specific:
  cwe_ids:
    - CWE-200
  severity: MODERATE
