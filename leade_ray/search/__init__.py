"""LEADE and its baselines on pymoo: ask and tell, with no Ray and no files."""
