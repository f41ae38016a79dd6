"""The scene cover, hands in front of a face, and plain heads."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import mien as api
from mien.core.faces import bodies, hands, heads, limbs
from mien.core.faces.detect import detect
from mien.core.faces.landmarks import find_faces
from mien.core.faces.measures import Pose, axes_at, pose_of
from mien.core.media.clips import Clip
from mien.core.media.images import read_photo
from mien.core.media.read import read_rgb
from mien.core.methods.base import Patch
from mien.core.pipeline.covers import SCENE
from mien.core.pipeline.in_front import behind_hands
from mien.core.pipeline.outcomes import Action
from mien.core.pipeline.photo import anonymize_image, anonymize_photo
from mien.core.synthesis.canvas import GROUND
from mien.core.synthesis.figure import Figure, draw_body
from mien.core.synthesis.plain_head import plain_head
from tests.footage import head, read_clip, scene, write_clip

MAGENTA = (255, 0, 255)


def marked(image):
    """Everything but the face is of one telling colour, and so is a tattoo on the cheek."""
    face = find_faces(image)[0]
    left, top, right, bottom = face.detection.box_xyxy.astype(int)
    result = np.full_like(image, MAGENTA)
    result[top:bottom, left:right] = image[top:bottom, left:right]
    return cv2.circle(result, face.landmarks[[2, 30]].mean(0).astype(int).tolist(), 4, MAGENTA, -1)


def shows_magenta(image):
    red, green, blue = np.moveaxis(image.astype(int), -1, 0)
    return bool((np.minimum(red, blue) - green > 60).any())


def test_no_pixel_of_a_photo_reaches_its_scene(face):
    assert shows_magenta(api.anonymize(marked(face)).image)
    assert not shows_magenta(api.anonymize(marked(face), "scene").image)


def test_a_scene_is_drawn_without_looking_at_the_picture(group, settings):
    """Given what was read of the people, any other picture of that size gives the same bytes."""
    renders = []

    class Watched(type(SCENE)):
        def render(self, image, *rest):
            noise = np.random.default_rng(0).integers(256, size=image.shape, dtype=np.uint8)
            renders.extend(super(Watched, self).render(shown, *rest) for shown in (image, noise))
            return dict(renders[0])

    anonymize_image(group, find_faces(group), replace(settings, cover=Watched()))
    [first], [second] = (render.values() for render in renders)
    assert np.array_equal(first, second) and len(detect(first)) >= 6


def test_a_missed_face_is_not_in_the_scene(face, settings):
    image = np.hstack([face, face, face])
    first = min(find_faces(image), key=lambda found: found.landmarks[0, 0])
    result = anonymize_image(image, [first], replace(settings, cover=SCENE))
    assert (result.image[:, -face.shape[1] :] == GROUND).all()


def test_transparency_and_palette_stay_out_of_a_scene(face, settings):
    Image.fromarray(np.dstack([face, face[..., 1]])).save(file := io.BytesIO(), "PNG")
    written = anonymize_photo(read_photo(file), "a.png", replace(settings, cover=SCENE)).files["a.png"]
    assert Image.open(io.BytesIO(written)).mode == "RGB"


def test_a_clips_scene_follows_the_person_and_keeps_no_pixel(mien, tmp_path):
    frames = [marked(scene((head(), 40 + 8 * i))) for i in range(8)] + [np.full_like(scene(), MAGENTA)] * 25
    source = write_clip(tmp_path / "a.mp4", frames)
    assert mien("anonymize", source, "-o", tmp_path / "b.mp4", "--cover", "scene")[0] == 0
    after, times = read_clip(tmp_path / "b.mp4")
    assert times == read_clip(source)[1] and not any(map(shows_magenta, after))
    assert all(np.abs(detect(after[i])[0].centre - detect(frames[i])[0].centre).max() < 15 for i in (1, 6))
    assert np.abs(after[-1].astype(int) - GROUND).max() < 6


def test_a_scene_refuses_a_method_that_keeps_pixels(face):
    with pytest.raises(api.MienError, match="invents faces"):
        api.anonymize(face, "scene", method="blur")


def test_every_build_gets_the_same_trunk(real):
    image = read_rgb(real / "data/video/asl_milk.mkv")
    [face] = find_faces(image)[:1]
    body = bodies.body_of(image, face.detection)
    body = body._replace(visible=np.zeros_like(body.visible), depths=np.zeros_like(body.depths))
    middle = body.points[bodies.SHOULDERS].mean(0)

    def drawn(build):
        figure = Figure(pose_of(face.mesh), body._replace(points=middle + (body.points - middle) * build))
        draw_body(picture := np.zeros_like(image), figure, np.full(3, 200.0), 1)()
        return picture.any(2)

    assert drawn(1).sum() > 10_000 and (drawn(0.8) != drawn(1.3)).sum() < 100


def test_trackers_read_the_gesture_from_the_scene(real):
    def read(image):
        face = detect(image)[0]
        body = bodies.body_of(image, face)
        return body.points[bodies.WRISTS + bodies.ELBOWS], limbs.hands_of(image, face, body), face.size

    frames = [frame.rgb() for frame in Clip(real / "data/video/asl_milk.mkv").frames()][12:30:3]
    close = []
    for image in frames:
        (arms, before, size), (drawn_arms, after, _) = (
            read(image),
            read(api.anonymize(image, "scene", "k").image),
        )
        assert np.median(np.linalg.norm(arms - drawn_arms, axis=1)) < 0.4 * size
        close += [
            np.abs(old - new)[:, :2].mean() < 0.4 * hands.size_of(old) for old in before for new in after
        ]
    assert sum(close) >= 4


def test_a_hand_stays_in_front_and_hides_the_invented_mouth():
    pose = Pose(np.eye(3), np.array([96.0, 80, 0]), 40)
    pixels = cv2.ellipse(
        np.full((192, 192, 3), 180, np.uint8), (96, 121), (16, 5), 0, 0, 360, (255, 0, 0), -1
    )
    patch = Patch(pixels, np.ones((192, 192), np.float32), np.eye(2, 3))
    fingers = [[60 + 11 * finger, 140 - 12 * joint, 0] for finger in range(5) for joint in range(4)]
    hand = np.array([[80, 190, 0], *fingers], float) - [8, 0, 0]
    hidden = behind_hands(patch, Figure(pose, None, [hand]), True)
    assert hidden.unseen == ("mouth",) and np.ptp(hidden.pixels.astype(int), axis=2).max() < 30
    assert hidden.pixels.min() < 150  # the fingers' outlines
    lower = behind_hands(patch, Figure(pose, None, [hand + [0, 45, 0]]), True)
    assert not lower.unseen and (lower.pixels[121, 96] == (255, 0, 0)).all()


def test_a_real_hand_over_the_mouth_is_reported(real):
    frames = [frame.rgb()[:, :500] for frame in Clip(real / "data/video/asl_bird.mkv").frames()]
    assert [api.anonymize(frames[i]).faces[0].unseen for i in (2, 28)] == [(), ("mouth",)]


def test_a_cheek_is_not_taken_for_a_hand(real):
    images = [read_rgb(path) for path in sorted((real / "data/fairface/val").iterdir())[:150]]
    found = [limbs.hands_of(image, face, None) for image in images for face in detect(image, False)[:1]]
    assert sum(map(bool, found)) <= 2


@pytest.mark.parametrize("yaw", [-80, 80])
def test_a_plain_heads_nose_points_the_way(yaw):
    _, opacity, _ = plain_head(Pose(axes_at(yaw, 0), np.zeros(3), 30), np.full(3, 180.0))
    rows = opacity > 0.5
    reach = (rows if yaw < 0 else rows[:, ::-1]).argmax(1)[rows.any(1)]
    assert 0.5 < np.median(np.flatnonzero(reach == reach.min())) / len(reach) < 0.75


@pytest.mark.parametrize("view, sign", [("neutral_left_profile", -1), ("smiling_right_profile", 1)])
def test_a_profile_becomes_a_plain_head_that_hides_it(real, settings, view, sign):
    for path in sorted((real / "data/london" / view).iterdir())[:3]:
        faces = find_faces(image := read_rgb(path))[:1]
        result, found = anonymize_image(image, faces, settings), faces[0].detection
        x, y = found.keypoints.astype(int).T
        assert result.faces[0].action is Action.FILLED and result.covered[y, x].all()
        assert result.image[result.covered].std() > 8 and np.ptp(result.image[y, x], axis=1).max() < 12
        assert sign * heads.rough_head(found).degrees[0] > 55
