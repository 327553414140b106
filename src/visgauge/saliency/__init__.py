"""Salient object detection: run models, score their maps against masks, and analyse the datasets."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
