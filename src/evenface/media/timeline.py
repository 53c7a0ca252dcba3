"""Which packet holds which frame, learnt by reading a video's packets without decoding them.

A header's frame count and duration are often missing or wrong, so neither is used to choose frames.
"""

from array import array
from collections.abc import Iterator

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from evenface.media.watchdog import still_working

_FURTHEST_REORDERING = 64
_USUAL_RATE = 25


class Timeline:
    """Packets are counted by `position` in the file, and frames by `number` in the order shown."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self.cut_short = False
        self._time_base = float(stream.time_base or 0)
        self._interval = 1 / float(stream.guessed_rate or _USUAL_RATE)
        stamps, shown, keyframes = array("q"), array("b"), array("q", [0])
        end = 0.0
        for packet in self.packets(container):
            stamp = packet.pts if packet.pts is not None else packet.dts or 0
            end = max(end, (stamp + (packet.duration or 0)) * float(packet.time_base or 0))
            if packet.stream_index == stream.index:
                if packet.is_keyframe and stamps:
                    keyframes.append(len(stamps))
                stamps.append(stamp)
                shown.append(not packet.is_discard)  # trimmed by an editor, but needed for decoding
                self.cut_short |= packet.is_corrupt
        positions = np.flatnonzero(shown)
        self.total = len(positions)
        self._keyframes = np.asarray(keyframes)
        order = np.argsort(np.asarray(stamps)[positions], kind="stable")
        self._positions = positions[order]
        self._stamps = np.asarray(stamps)[self._positions]
        self._numbers = np.full(len(stamps), -1)
        self._numbers[self._positions] = np.arange(self.total)
        #: Whether the timestamps give the order of frames. AVI stores none, and joined recordings repeat theirs.
        self.ordered = bool(
            (np.diff(self._stamps) > 0).all()
            and (abs(order - np.arange(self.total)) <= _FURTHEST_REORDERING).all()
            and not (container.format.name == "avi" and stream.codec_context.has_b_frames)
        )
        promised = (container.duration or 0) / av.time_base
        self.cut_short |= promised - end > max(0.5, 0.02 * promised, 2 * end / max(1, self.total))

    def packets(self, container: InputContainer, *streams: VideoStream) -> Iterator[av.Packet]:
        """The packets that hold data, up to where the file breaks."""
        try:
            for packet in container.demux(*streams):
                still_working()
                if packet.size:
                    yield packet
        except (av.FFmpegError, IndexError):  # PyAV raises the latter when damage invents a stream
            self.cut_short = True

    def number(self, position: int) -> int:
        return int(self._numbers[position])

    def time(self, number: int) -> float:
        if not self.ordered:
            return number * self._interval
        return (int(self._stamps[number]) - int(self._stamps[0])) * self._time_base

    def keyframe_before(self, position: int) -> int:
        return int(self._keyframes[max(0, int(self._keyframes.searchsorted(position, "right")) - 1)])

    def start(self, number: int) -> int:
        """The position from which decoding gives this frame."""
        if not self.ordered:
            return 0
        keyframe = self.keyframe_before(self._positions[number])
        # A frame shown before its keyframe also draws on the group before.
        return keyframe if self.number(keyframe) <= number else self.keyframe_before(keyframe - 1)
