"""The seven stages. Each reads artifacts, writes others, and leaves a commitment."""
