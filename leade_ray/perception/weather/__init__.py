"""Rain, snow and fog on a point cloud."""
