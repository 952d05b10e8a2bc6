"""A bundle as C99. The code is in the templates here, and only tables are generated."""
