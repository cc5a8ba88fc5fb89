id: TEST-1-1
details: >
  A flaw
affected:
- package: &lib {ecosystem: PyPI, name: lib}
  ranges:
  - type: GIT
    repo: https://example.org/lib.git
    events: [{introduced: "0"}, {fixed: 0123abc}]
- package: *lib
  ranges:
  - type: ECOSYSTEM
    events:
    - introduced: 0
    - fixed: 1.10
