rules:
  idiomatic:
    # A rule is one file in rules/, found by its package.
    directory-package-mismatch:
      level: ignore
    # The engine keeps the value of data.writ.scan between queries, so it has to be one complete rule.
    prefer-set-or-object-rule:
      ignore: {files: [main.rego]}
  imports:
    # The entry point imports all the packages under writ.rules, not a rule.
    prefer-package-imports:
      ignore-import-paths: [data.writ.rules]
    # The settings are a data file, which Writ checks against its schema.
    unresolved-reference:
      level: error
      except-paths: [data.settings, data.settings.**, data.base.settings, data.writ.settings.**]
  performance:
    # A table of cases shares one helper, which says `with` once.
    with-outside-test-context:
      ignore: {files: ["*_test.rego"]}
  style:
    # That helper reads the rule under test, and replaces input and data. Enforcement is a lookup in its own tables.
    external-reference:
      ignore: {files: ["*_test.rego", enforcement.rego]}
    # rules[_].deny reads one rule of each package. `some family in rules` would read all, and be recursive.
    mixed-iteration:
      ignore: {files: [main.rego]}
