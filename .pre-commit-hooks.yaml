- id: unitsentinel
  name: unitsentinel
  description: Check the physical units of Python code.
  entry: unitsentinel check --allow-empty
  language: python
  types_or: [python, jupyter]
  require_serial: true
