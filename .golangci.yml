version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, lll, misspell, nilerr, revive, unconvert, unparam]
  settings:
    lll:
      line-length: 120
    misspell:
      ignore-rules: [analyses]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: unreachable-code
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
    rules:
      # A struct's tag cannot be broken, and tests hold specs and tables a row to a line.
      - {linters: [lll], source: '`(param|column):"'}
      - {linters: [lll], path: _test\.go}
