"""Each op's declaration and the generators of its inputs."""
