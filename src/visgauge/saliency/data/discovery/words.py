"""What the usual words in the names of folders and files say they hold, as in `GT`, `test_images` or `DUTS-TE-Mask`."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Role(Enum):
    """In a name with several such words, as `GT_Edge`, the first role here wins."""

    OTHER = (
        "edges?|contours?|boundary|boundaries|instances?|depths?|hha|thermal|t|flows?|scribbles?|fixations?"
        "|box|b?boxes|bbox|polygons?|skeletons?|salcut|bw"
    )
    MASKS = "masks?|gts?|groundtruths?|labels?|annotations?|annos?"
    PHOTOS = "im|imgs?|images?|jpegimages|photos?|src|rgb|frames?|originals?|inputs?|left|sat"
    MAPS = "maps?|salmaps?|saliencymaps?|sal|saliency|preds?|predictions?|predicted|results?|res|outputs?|out"


class Meaning(NamedTuple):
    """A name's role; the split that it names, if it says nothing else; and what is left without the usual words."""

    role: Role | None
    split: str
    rest: str


TEST = "test"
_SPLIT = re.compile(r"(test|train|val)(?:ing|id|idation)?(?:data)?(?:sets?)?")
_NEUTRAL = re.compile(r"data|datasets?|png|tif|jpg|\d{3,4}p")
# These mean nothing only beside a usual word, as in `test_set` and `GT_Object`.
_FILLER = re.compile(rf"{_NEUTRAL.pattern}|sets?|object|level|color")
_GROUND_TRUTH = re.compile(r"ground[-_ ]truth", re.IGNORECASE)
# Whole names that say "masks", although their words mean little in another name.
_MASK_FOLDERS = re.compile(r"pixelwisegt.*|binary|segmentations?|segmentationclass|human_seg")
_METHODS = "methods|models|baselines|competitors|sota|runs|experiments|exps?"
# These may as well name a video, or a class of objects.
EVERYDAY = frozenset({"mask", "label", "train", "frame", "map", "box", "edge", "flow", "skeleton", "t"})


@lru_cache(2**16)
def meaning(name: str) -> Meaning:
    if _MASK_FOLDERS.fullmatch(name.lower()):
        return Meaning(Role.MASKS, "", "")
    joined = _GROUND_TRUTH.sub("groundtruth", name)
    roles = set()
    split = ""
    end = len(joined)
    for word in reversed(list(re.finditer(r"[^-_ ]+", joined))):
        text = word[0].lower()
        if role := next((role for role in Role if re.fullmatch(role.value, text)), None):
            roles.add(role)
            end = word.start()
        elif found := _SPLIT.fullmatch(text):
            split = found[1]
        elif not _FILLER.fullmatch(text):
            return Meaning(_first(roles), "", joined[:end].rstrip("-_ ") if roles else name)
    if name and not roles and not split and not _NEUTRAL.fullmatch(name.lower()):
        return plain(name)
    return Meaning(_first(roles), split, "")


def _first(roles: set[Role]) -> Role | None:
    return next((role for role in Role if role in roles), None)


def is_collection(name: str) -> bool:
    """Whether a folder's name says that it holds methods, as `results` and `baselines_2024` do."""
    words = re.split(r"[-_ ]", name.lower())
    return not meaning(name).rest or any(re.fullmatch(f"{Role.MAPS.value}|{_METHODS}", word) for word in words)


def plain(name: str) -> Meaning:
    """The meaning of a name in which no word is to be taken as a usual one."""
    return Meaning(None, "", name)
