"""Views of results: tables, figures and the page. They know no benchmark's arithmetic."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
