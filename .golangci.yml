version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, misspell, nilerr, revive, unconvert, unparam]
  settings:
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
