"""Apollo on the SVL simulator (or SORA-SVL), which moves the ego and renders the sensors."""
