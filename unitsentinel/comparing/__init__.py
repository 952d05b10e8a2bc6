"""Training against serving: the plan, the interface, the lineage, and the record of it all."""
