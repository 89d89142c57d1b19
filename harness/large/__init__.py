"""Cases that are larger than index arithmetic and grids are commonly made for."""
