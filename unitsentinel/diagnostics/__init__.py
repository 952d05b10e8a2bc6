"""What a check has to say, as data, and the templates that turn it into sentences."""
