- id: unitsentinel
  name: unitsentinel
  description: Check the physical units of annotated functions.
  entry: unitsentinel check
  language: python
  types_or: [python, jupyter]
  require_serial: true
