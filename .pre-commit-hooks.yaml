- id: pawl-check
  name: pawl check
  description: Checks that no regression is missing, moved or weakened.
  entry: pawl check
  language: system
  pass_filenames: false
  always_run: true
