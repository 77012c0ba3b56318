- id: pilotage-review
  name: pilotage review
  description: Review what is staged, and refuse the commit for a severe finding.
  entry: pilotage review --staged
  args: [--budget, "0.25"]
  language: python
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
