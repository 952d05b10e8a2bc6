"""The bytes of each artifact, the golden file and the report."""
