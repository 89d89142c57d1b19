"""The error that ends a command with exit code 2."""


class RunError(Exception):
    """The run could not be made. The message is for the user, and names the cause."""
