- id: modalhpo
  name: modalhpo check
  description: Checks every theory in the repository, or those named in args.
  entry: modalhpo check
  args: [.]
  language: python
  # A verdict also depends on logs and imported files, which may have any name.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
