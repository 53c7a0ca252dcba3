import numpy as np
import pytest
from helpers.media import head, other_head, scene, write_video

from evenface.faces.align import TEMPLATE
from evenface.faces.extract import extract_faces
from evenface.faces.tracks import Sighting, Tracker
from evenface.support.errors import UsageError

SIZE = (320, 160)


def frames_of(tracks):
    return [[sighting.frame for sighting in track.sightings] for track in tracks]


def tracks_in(tmp_path, shots):
    return extract_faces(write_video(tmp_path / "a.mp4", [scene(SIZE, heads) for heads in shots])).tracks


def test_a_moving_face_is_one_track_of_32_frames(tmp_path):
    found = extract_faces(write_video(tmp_path / "a.mp4", [scene(SIZE, [(3 * n, 10, 128)]) for n in range(63)]))
    assert (found.is_video, found.size, found.frames_sampled, found.frames_total) == (True, SIZE, 32, 63)
    assert frames_of(found.tracks) == [list(range(0, 63, 2))]
    for face in found.tracks[0].sightings:
        assert face.time == pytest.approx(face.frame / 25)
        assert face.box[0] + face.box[2] / 2 == pytest.approx(3 * face.frame + 64, abs=6)


def test_a_face_in_part_of_the_clip(tmp_path):
    assert frames_of(tracks_in(tmp_path, [[]] * 8 + [[(90, 10, 128)]] + [[]] * 3)) == [[8]]


def test_a_cut_to_someone_else_in_the_same_place_starts_another_track(tmp_path):
    first, second = [(90, 10, 128)], [(90, 10, other_head())]
    tracks = tracks_in(tmp_path, [first] * 3 + [second] * 2 + [first] * 2)
    assert frames_of(tracks) == [[0, 1, 2, 5, 6], [3, 4]]


def test_a_cut_in_black_and_white(tmp_path):
    first, second = (np.dstack([face[..., 1]] * 3) for face in (head(), head()[:, ::-1] * 0.8))
    shots = [[(90, 10, first)]] * 2 + [[(90, 10, second.astype(np.uint8))]] * 2
    assert sorted(frames_of(tracks_in(tmp_path, shots))) == [[0, 1], [2, 3]]


def test_people_who_change_places_keep_their_tracks(tmp_path):
    tracks = tracks_in(tmp_path, [[(10, 10, 140), (180, 10, other_head())], [(170, 10, 140), (10, 10, other_head())]])
    assert [[face.box[0] > 160 for face in track.sightings] for track in tracks] == [[False, True], [True, False]]


def test_look_alikes_are_told_apart_by_place(tmp_path):
    tracks = tracks_in(tmp_path, [[(5 * n, 10, 128), (190 - 5 * n, 10, 128)] for n in range(5)])
    assert sorted([face.box[0] > 160 for face in track.sightings] for track in tracks) == [[False] * 5, [True] * 5]


def test_chosen_frames(tmp_path):
    path = write_video(tmp_path / "a.mp4", [head()] * 10)
    assert frames_of(extract_faces(path, frame_numbers=[7, 2, 99]).tracks) == [[2, 7]]
    assert frames_of(extract_faces(path, frames=2).tracks) == [[0, 9]]
    with pytest.raises(UsageError):
        extract_faces(path, frames=0)


def sighting(frame, crop, x=0, width=100, confidence=0.9):
    return Sighting(frame, None, (x, 0, width, width), TEMPLATE + np.array([x, 0]), confidence, crop, TEMPLATE)


def test_a_crowd_is_thinned_evenly_and_no_one_is_lost():
    tracker, crop = Tracker(capacity=40), head(96)
    for frame in range(32):
        tracker.add([sighting(frame, crop, x=200 * person) for person in range(10)])
        assert sum(map(len, frames_of(tracker.tracks()))) <= 40
    assert (len(tracker.tracks()), tracker.left_out) == (10, 0)
    for track, frames in zip(tracker.tracks(), frames_of(tracker.tracks()), strict=True):
        assert len({face.box for face in track.sightings}) == 1
        assert (len(frames), frames[0], frames[-1]) == (4, 0, 31)
        assert max(np.diff(frames)) <= 16


def test_past_the_capacity_the_smallest_are_left_out_and_counted():
    tracker = Tracker(capacity=2)
    tracker.add([sighting(0, head(96), x=200 * width, width=width) for width in (50, 70, 60)])
    assert ([track.sightings[0].box[2] for track in tracker.tracks()], tracker.left_out) == ([70, 60], 1)


@pytest.mark.parametrize(("x", "expected"), [(10, [[0, 1, 2, 3, 4, 5]]), (300, [[0, 1, 2, 4, 5], [3]])])
def test_one_odd_frame_stays_with_the_person_in_its_place(x, expected):
    tracker, usual = Tracker(capacity=40), head(96)
    odd = np.roll(usual, 8, axis=0)
    for frame in range(6):
        tracker.add([sighting(frame, odd, x) if frame == 3 else sighting(frame, usual)])
    assert frames_of(tracker.tracks()) == expected


def test_a_doubtful_glimpse_can_be_dropped():
    tracker = Tracker(capacity=40)
    tracker.add([sighting(0, head(96), confidence=0.65), sighting(0, other_head(96), 500, confidence=0.65)])
    tracker.add([sighting(1, head(96), confidence=0.65)])
    assert frames_of(tracker.tracks(glimpse_confidence=0.8)) == [[0, 1]]
