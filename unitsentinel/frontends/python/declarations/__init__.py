"""What annotations and class bodies declare."""
