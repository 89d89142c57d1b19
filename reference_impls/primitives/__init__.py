"""The operations that all ops are composed of: a kernel, an error bound and gradient rules each."""
