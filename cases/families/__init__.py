"""One module of declarations and generators for each family of ops."""
