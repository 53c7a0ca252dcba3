"""Chosen frames of a video, decoding only what they depend on."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from evenface.media.base import Frame, Media, damage_warning
from evenface.media.display import Display
from evenface.media.limits import MAX_FRAME_PIXELS, BadMedia, check_pixels
from evenface.media.timeline import Timeline

# Playlists and concat lists make FFmpeg open other files and addresses, even from a file object.
_ONLY_THIS_FILE = {
    "protocol_whitelist": "none",
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,mxf,dv,ivf,yuv4mpegpipe,h264,hevc,m4v",
}
_LIMITED = {"max_pixels": str(MAX_FRAME_PIXELS)}
# In HEVC a frame marked as no reference may still be one for a higher layer.
_SKIPPABLE = {"h264", "mpeg1video", "mpeg2video", "mpeg4"}


class Video(Media):
    """Reads the packets twice and never seeks: reading is cheap beside decoding, and seeking is often inexact."""

    is_video = True

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.warnings = []
        with self._open() as (container, stream):
            self._timeline, has_size = Timeline(container, stream), bool(stream.width)
        if not has_size:
            # A decoder that refuses a size also erases it. With no decoder, the header's size gets checked.
            with self._open(codec_whitelist="none"):
                pass
        self.total = self._timeline.total
        if not self.total:
            raise BadMedia("The video has no frame: it is damaged or cut short.")
        #: For each damaged group of frames, from its keyframe's position to that of its first bad packet.
        self._damage: dict[int, int] = {}

    @contextmanager
    def _open(self, **settings: str) -> Iterator[tuple[InputContainer, VideoStream]]:
        self._file.seek(0)
        try:
            container = av.open(
                self._file,
                "r",
                options=_LIMITED,
                container_options=_ONLY_THIS_FILE | settings,
                metadata_errors="ignore",
            )
        except (av.FFmpegError, OSError):
            raise BadMedia("It is no picture or video of a known format, or it is damaged or cut short.") from None
        with container:
            yield container, _main_stream(container)

    def read(self, numbers: Sequence[int]) -> Iterator[Frame]:
        waiting, read, display = deque(numbers), 0, None
        if not waiting:
            return
        with self._open() as (container, stream):
            for number, frame in self._decode(container, stream, waiting):
                display = display or Display(stream, frame)
                if number >= waiting[0]:  # the next frame stands in for one that is lost
                    while waiting and waiting[0] <= number:
                        waiting.popleft()
                    read += 1
                    yield Frame(number, self._timeline.time(number), display.pixels(frame))
                if not waiting:
                    break
        if not read:
            raise BadMedia("No frame of the video could be decoded: it is damaged, cut short or encrypted.")
        if self._timeline.cut_short or self._damage or len(waiting) > max(1, len(numbers) // 8):
            self.warnings.append(damage_warning(read, len(numbers)))

    def _decode(
        self, container: InputContainer, stream: VideoStream, waiting: deque[int]
    ) -> Iterator[tuple[int, VideoFrame]]:
        """Sound frames and their numbers, passing over packets that the `waiting` frames don't need."""
        timeline, decoder = self._timeline, stream.codec_context
        for other in container.streams:
            other.discard = Discard.default if other is stream else Discard.all
        decoder.options, decoder.thread_count = dict(_LIMITED), 1
        wanted, counted = set(waiting), count()
        may_skip, jumped, start = False, False, 0
        for position, packet in enumerate(chain(timeline.packets(container, stream), [None])):
            # `start` is 0 until a frame comes out: the first packets tell the decoder which encoder's quirks
            # to expect, and without them later frames are silently corrupt.
            if position < start:
                jumped = True
                continue
            if jumped:
                decoder.flush_buffers()
                jumped = False
            if packet is not None:
                packet.pts = position  # comes back on the frame
                skip = may_skip and timeline.number(position) not in wanted
                decoder.skip_frame = "NONREF" if skip else "DEFAULT"
            for frame in self._frames_of(packet, position, stream):
                # Where fields have a packet each, skipping would lose half of a wanted frame.
                may_skip = timeline.ordered and decoder.name in _SKIPPABLE and not frame.interlaced_frame
                source = position - 1 if frame.pts is None else frame.pts
                number = timeline.number(source) if timeline.ordered else min(next(counted), self.total - 1)
                if frame.is_corrupt:
                    self._note_damage(source)
                # Concealed errors look like forgery, and last until the next keyframe.
                if source < self._damage.get(timeline.keyframe_before(source), source + 1):
                    yield number, frame
                start = timeline.start(waiting[0])

    def _frames_of(self, packet: av.Packet | None, position: int, stream: VideoStream) -> list[VideoFrame]:
        try:
            if packet is not None and packet.is_corrupt:
                self._note_damage(position)
            return stream.codec_context.decode(packet)
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            self._note_damage(position)
            return []

    def _note_damage(self, position: int) -> None:
        keyframe = self._timeline.keyframe_before(position)
        self._damage[keyframe] = min(position, self._damage.get(keyframe, position))


def _main_stream(container: InputContainer) -> VideoStream:
    streams = [s for s in container.streams.video if Disposition.attached_pic not in s.disposition]
    if not streams:
        raise BadMedia("The file has no picture" + (", only sound." if container.streams.audio else "."))
    if not (decodable := [stream for stream in streams if stream.codec_context]):
        raise BadMedia("The video's codec is not supported.")
    main = max(decodable, key=lambda stream: stream.width * stream.height)
    check_pixels(main.width, main.height, MAX_FRAME_PIXELS)
    return main
