"""The ways to average a dataset, and the frames that count in a video. Folders and meters share them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias, TypeVar

Average: TypeAlias = Literal["images", "groups", "videos"]
Frame = TypeVar("Frame")
Video = TypeVar("Video")

AVERAGES: dict[str, str] = {
    "images": "averaged over images",
    "groups": "averaged over groups",
    "videos": "averaged over videos without their first and last frames",
}


def inner_frames(frames: Iterable[Frame], video_of: Callable[[Frame], Video]) -> tuple[list[Frame], list[Video]]:
    """All but each video's first and last frame, in the order given, and the videos that have no others."""
    videos = defaultdict(list)
    for frame in frames:
        videos[video_of(frame)].append(frame)
    inner = [frame for own in videos.values() for frame in own[1:-1]]
    too_short = [video for video, own in videos.items() if not own[1:-1]]
    return inner, too_short
