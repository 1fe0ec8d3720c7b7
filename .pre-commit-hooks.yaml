- id: lsp-warden
  name: lsp-warden
  description: Fails on the errors that a commit introduces, in any file
  entry: lsp-warden check --since HEAD
  # The installed binary, which has the project's trust and servers.
  language: system
  pass_filenames: false
  stages: [pre-commit]
