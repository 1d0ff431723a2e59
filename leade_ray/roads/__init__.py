"""The road-network model, its readers, routing and sites."""
