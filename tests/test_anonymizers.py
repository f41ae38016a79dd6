from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from mien.core.base.choices import Method
from mien.core.base.keys import Key
from mien.core.base.models import ASSETS
from mien.core.faces import recognizer
from mien.core.faces.landmarks import find_faces
from mien.core.methods import generative
from mien.core.methods.by_name import make_anonymizer
from mien.core.pipeline.covers import PORTRAIT
from mien.core.pipeline.outcomes import Action
from mien.core.pipeline.photo import Edits, anonymize_image
from mien.core.pipeline.settings import Settings
from mien.core.synthesis import drawing
from mien.core.synthesis.canvas import GROUND
from mien.core.synthesis.face_model import load_face_model
from mien.core.synthesis.reader import read_face
from mien.core.synthesis.stand_ins import draw_stand_in


def anonymized(image, settings, edits=None):
    return anonymize_image(image, find_faces(image), settings, edits)


def reading_of(image):
    real = read_face(load_face_model(), image, find_faces(image)[0])
    return real.crop, real


def test_the_generator_is_blind_to_what_lies_inside_the_mask(face, monkeypatch):
    anonymizer, rng, masks = make_anonymizer(), np.random.default_rng(0), []
    feathered = drawing._feathered
    monkeypatch.setattr(drawing, "_feathered", lambda mask: masks.append(mask) or feathered(mask))
    crop, real = reading_of(face)
    stand_in = draw_stand_in(anonymizer.painter.model, rng)
    expected, _, _ = anonymizer.draw(real, stand_in, True)
    inside, noise = masks[0][..., None] > 0, rng.integers(0, 256, crop.shape, np.uint8)
    assert inside[tuple(np.rint(real.shape[17:]).astype(int).T[::-1])].all()

    for other in (noise, np.zeros_like(crop)):
        assert np.array_equal(
            anonymizer.draw(real._replace(crop=np.where(inside, other, crop)), stand_in, True)[0], expected
        )
    assert not np.array_equal(
        anonymizer.draw(real._replace(crop=np.where(inside, crop, noise)), stand_in, True)[0], expected
    )


def test_neither_face_nor_mask_follows_the_persons_landmarks(face):
    anonymizer = make_anonymizer()
    _, real = reading_of(face)
    stand_in = draw_stand_in(anonymizer.painter.model, np.random.default_rng(0))
    traits = replace(real.traits, embedding=-real.traits.embedding, identity=-real.traits.identity)
    other = real._replace(shape=real.shape * 0.8, traits=traits)
    for a, b in zip(
        anonymizer.draw(real, stand_in, True), anonymizer.draw(other, stand_in, True), strict=True
    ):
        assert np.array_equal(a, b)


def test_every_face_becomes_a_stranger_with_the_same_mouth(group, settings):
    result = anonymized(group, settings)
    assert [face.action for face in result.faces] == [Action.REDRAWN] * 6
    assert np.array_equal(result.image[~result.covered], group[~result.covered])
    after, mouths = find_faces(result.image), []
    for old in (face.landmarks for face in find_faces(group)):
        new = min((face.landmarks for face in after), key=lambda points: np.abs(points - old).sum())
        assert np.linalg.norm(recognizer.embed(group, old) - recognizer.embed(result.image, new)) > 0.55
        mouths.append([points[66, 1] - points[62, 1] for points in (old, new)])
    assert np.corrcoef(np.transpose(mouths))[0, 1] > 0.8


@pytest.mark.parametrize(("privacy", "carried"), [(0, True), (0.5, False)])
def test_a_crease_under_the_lip_carries_over_unless_privacy_is_raised(privacy, carried):
    anonymizer = make_anonymizer(privacy=privacy)
    plain = np.array(Image.open(ASSETS / "demo/invented-01/neutral/1.jpg"))
    face, crease = find_faces(plain)[0], np.zeros(plain.shape[:2], np.float32)
    cv2.ellipse(crease, np.rint(face.landmarks[57] + [0, 14]).astype(int), (18, 9), 0, 180, 360, 0.5, 3)
    creased = (plain * (1 - cv2.GaussianBlur(crease, (0, 0), 1.5))[..., None]).astype(np.uint8)
    before, after = (read_face(load_face_model(), image, face) for image in (plain, creased))
    stand_in = draw_stand_in(anonymizer.painter.model, np.random.default_rng(0))
    smooth, folded = (
        anonymizer.draw(before._replace(state=replace(before.state, folds=r.state.folds)), stand_in, False)
        for r in (before, after)
    )
    darker = (smooth.pixels.astype(int) - folded.pixels).mean(2)
    x, y = np.rint(smooth.shape[57]).astype(int)
    assert (darker[y + 2 : y + 10, x - 4 : x + 4].max() > 10) == carried
    assert not darker[: int(smooth.shape[30, 1])].any()


def test_the_key_decides_the_stand_in(face, settings):
    first = anonymized(face, settings).image
    assert np.array_equal(anonymized(face, settings).image, first)
    assert not np.array_equal(anonymized(face, replace(settings, key=Key())).image, first)
    assert "test" not in repr(settings.key)


@pytest.mark.parametrize("method", [Method.GREY, Method.BLUR, Method.PIXELATE])
def test_controls_change_the_face_alone(face, method):
    result = anonymized(face, Settings(make_anonymizer(method)))
    x, y = find_faces(face)[0].landmarks[36:].astype(int).T
    assert result.faces[0].action is Action.OBSCURED and result.covered[y, x].all()
    assert np.abs(result.image[y, x].astype(int) - face[y, x]).mean() > 8
    assert np.array_equal(result.image[-40:], face[-40:])


@pytest.mark.parametrize("method", [Method.DEFAULT, Method.BLUR])
def test_a_tiny_face_is_filled_and_never_blurred(face, method):
    tiny = cv2.resize(face, None, fx=0.1, fy=0.1, interpolation=cv2.INTER_AREA)
    result = anonymized(np.pad(tiny, ((40, 40), (40, 40), (0, 0)), "edge"), Settings(make_anonymizer(method)))
    [outcome] = result.faces
    left, top, right, bottom = outcome.box
    assert outcome.action is Action.FILLED and "smaller" in outcome.why
    assert (result.image[top:bottom, left:right] == GROUND).all()


def test_a_face_is_filled_when_no_stand_in_is_a_stranger(face, settings, monkeypatch):
    monkeypatch.setattr(generative, "STRANGER_DISTANCE", 9)
    assert anonymized(face, settings).faces[0].action is Action.FILLED


def test_a_portrait_is_an_oval_on_a_plain_ground(group, settings):
    portraits = anonymized(group, replace(settings, cover=PORTRAIT)).portraits
    assert len(portraits) == 6
    for portrait in portraits:
        assert (portrait[[0, -1], :20] == GROUND).all() and len(find_faces(portrait)) == 1


def test_a_grey_photo_stays_grey(face, settings):
    result = anonymized(np.repeat(face[..., 1:2], 3, axis=2), settings)
    assert result.faces[0].action is Action.REDRAWN and np.ptp(result.image, axis=2).max() == 0


def test_a_toned_photo_keeps_its_tone(face, settings):
    toned = (face[..., 1:2] * [1, 0.97, 0.92]).astype(np.uint8)
    result = anonymized(toned, settings)
    red, _, blue = result.image[result.covered].T.astype(float)
    assert np.abs(blue - 0.92 * red).max() < 3


def test_a_hazy_photo_gets_a_hazy_face(face, settings):
    result = anonymized((face * 0.5 + 100).astype(np.uint8), settings)
    assert np.quantile(result.image[result.covered].mean(1), 0.005) > 90


def test_edits_touch_only_what_they_name(group, settings):
    plain = anonymized(group, settings)
    edited = anonymized(group, settings, Edits({1: 1}, {0}, [(0, 0, 20, 30)]))

    def area(image, index):
        left, top, right, bottom = plain.faces[index].box
        return image[top:bottom, left:right]

    assert np.array_equal(area(edited.image, 0), area(group, 0))
    assert not np.array_equal(area(edited.image, 1), area(plain.image, 1))
    assert np.array_equal(area(edited.image, 2), area(plain.image, 2))
    assert (edited.image[:30, :20] == GROUND).all()
