"""Point clouds and labels as data sets store them."""
