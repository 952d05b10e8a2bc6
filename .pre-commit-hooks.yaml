- id: unitsentinel
  name: unitsentinel
  description: Check the physical units of the project's Python code and models.
  entry: unitsentinel check
  language: python
  # A change to one file, or its deletion, can put a caller in another file in conflict.
  pass_filenames: false
  always_run: true
