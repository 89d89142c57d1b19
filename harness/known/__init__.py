"""Known-findings files: reading them, holding runs against them, and writing them."""
