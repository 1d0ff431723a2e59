"""A campaign's settings, and the function that runs them."""
