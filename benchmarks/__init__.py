"""Speed and memory, as ratios to a peer in one run. Start them with `nox -s benchmarks`."""
