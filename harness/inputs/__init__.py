"""What users bring: a table of samples, and a policy."""
