"""The error of a run folder that cannot be used."""


class StoreError(Exception):
    """The message is for the user, and names the file and the cause."""
