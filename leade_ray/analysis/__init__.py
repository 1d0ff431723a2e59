"""What to do with a finished store: findings, replay, minimising, regression and the report."""
