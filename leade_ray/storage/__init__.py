"""The store: Arrow schemas, writing and reading."""
