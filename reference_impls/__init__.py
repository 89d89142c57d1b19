"""What is right: each op's value, error bound, gradients and refusals."""
