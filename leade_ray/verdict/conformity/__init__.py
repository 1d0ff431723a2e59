"""Did the requirement take place? Read from poses and the road network, with no logic of the generator's."""
