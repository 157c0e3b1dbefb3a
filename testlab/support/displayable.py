"""The mark of a value that a notebook shows as more than text."""


class Displayable:
    """A value that has a view. `views/display.py` says which.

    IPython learns of this one class, so it need not import the others before they are used.
    """

    __slots__ = ()
