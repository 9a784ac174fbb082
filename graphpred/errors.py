"""The error that the user, not the program, can put right."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, and the place where there is one."""
