"""No face stays visible beside one that was found, and no part of a face passes for another."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.compositions import Composition, Planted, Portrait
from mien.core.base.models import ASSETS
from mien.core.faces.detect import detect
from mien.core.faces.landmarks import find_faces
from mien.core.media.images import read_photo
from mien.core.media.read import read_rgb
from mien.core.pipeline.photo import anonymize_image, anonymize_photo

GROUND = np.full((1080, 1920, 3), (150, 160, 170), np.uint8)


def portrait(person):
    [found] = detect(image := read_rgb(ASSETS / f"demo/invented-{person:02}/neutral/1.jpg"))
    return Portrait(image, found.box_xyxy, found.keypoints)


@pytest.mark.parametrize(
    "centre, size, hardship",
    [
        *(((400, 500), size, {"degrees": degrees}) for size in (30, 60) for degrees in (45, 90, 180, 270)),
        ((400, 500), 60, {"gain": 0.04}),
        ((400, 500), 250, {"gain": 0.04, "degrees": 90}),
        ((400, 500), 60, {"gain": 0.3, "lift": 170}),
        ((400, 500), 90, {"blur": 0.04}),
        ((400, 500), 120, {"hidden": np.array([60, 190, 230, 270])}),
        ((0, 500), 200, {}),
        ((400, 1075), 200, {}),
        ((0, 1065), 200, {}),
        ((1920, 1065), 400, {}),
    ],
)
@pytest.mark.parametrize("main_degrees", [0, 90])
def test_a_hard_face_beside_a_clear_one_is_covered(settings, centre, size, hardship, main_degrees):
    hard = Planted(portrait(2), np.array(centre), size, **hardship)
    image = Composition(
        GROUND, [hard, Planted(portrait(1), np.array([1200, 450]), 400, main_degrees)]
    ).rendered()
    result = anonymize_image(image, find_faces(image), settings)
    x, y = hard.features_in_view((1920, 1080)).T
    assert len(result.faces) == 2 and len(x) and result.covered[y, x].all()


def test_faces_in_a_nearly_black_picture_are_found(group):
    assert len(detect(cv2.convertScaleAbs(group, alpha=0.04))) == 6


@pytest.mark.parametrize("inverted", [False, True])
def test_a_face_that_only_the_alpha_channel_holds_is_covered(face, settings, inverted):
    grey, plain = cv2.cvtColor(face, cv2.COLOR_RGB2GRAY), np.full_like(face, 255)
    alpha = np.hstack([plain[..., 0], 255 - grey if inverted else grey])
    Image.fromarray(np.dstack([np.hstack([face, plain]), alpha])).save(file := io.BytesIO(), "PNG")
    written = anonymize_photo(read_photo(file), "a.png", settings).files["a.png"]
    left, top, right, bottom = detect(face)[0].box_xyxy.astype(int) + [288, 10, 288, -10]
    assert np.ptp(np.array(Image.open(io.BytesIO(written)))[top:bottom, left:right, 3]) == 0


def test_a_close_portrait_shows_one_face(real):
    for path in sorted((real / "data/london/neutral_front").iterdir())[:20]:
        assert len(detect(cv2.resize(read_rgb(path)[130:770, 210:690], (1350, 1800)))) == 1


@pytest.mark.parametrize("number", [15164, 15194, 15203, 1522])
def test_a_tight_crop_on_its_head_is_not_taken_for_upright(real, number):
    image = read_rgb(real / f"data/fairface/train/{number}.jpg")[::-1, ::-1].copy()
    keypoints = find_faces(image)[0].detection.keypoints
    assert keypoints[:2, 1].mean() > keypoints[3:, 1].mean()


def test_a_faded_face_on_a_poster_is_covered(real, settings):
    image = read_rgb(real / "data/fairface/val/1011.jpg")
    assert anonymize_image(image, find_faces(image), settings).covered[130:172, 178:208].all()


def test_a_body_gets_its_head_filled_though_no_face_shows(real, settings):
    image = read_rgb(real / "data/video/asl_milk.mkv")
    left, top, right, bottom = detect(image)[0].box_xyxy.astype(int)
    image[top:bottom, left:right] = np.median(image[top:bottom, left:right], (0, 1))
    assert not detect(image, thorough=False)
    assert anonymize_image(image, find_faces(image), settings).covered[top:bottom, left:right].mean() > 0.95


@pytest.mark.parametrize("gain", [1, 0.04])
def test_a_half_hidden_person_in_front_of_anothers_chest_is_found(gain):
    nearer = Planted(portrait(2), np.array([900, 650]), 260, gain=gain, hidden=np.array([60, 60, 140, 270]))
    assert (
        len(detect(Composition(GROUND, [nearer, Planted(portrait(1), np.array([900, 250]), 160)]).rendered()))
        == 2
    )
