"""How values show themselves. `display.py` picks the view for a value.

`__init__.pyi` lists the views. Each is loaded on first use, since some take a second to import.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
