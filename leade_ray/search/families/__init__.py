"""The search over families of scenarios, whose genomes only a rig turns into scenarios."""
