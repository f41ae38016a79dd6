from dataclasses import replace

import cv2
import numpy as np
import pytest

from mien.core.base.choices import Method
from mien.core.base.keys import Key
from mien.core.faces import geometry, recognizer
from mien.core.faces.landmarks import find_faces
from mien.core.faces.mesh import BROWS, LIPS, MOUTH
from mien.core.methods import generative
from mien.core.methods.by_name import make_anonymizer
from mien.core.pipeline.outcomes import Action
from mien.core.pipeline.photo import Edits, anonymize_image
from mien.core.pipeline.settings import Settings
from mien.core.synthesis.canvas import GROUND
from mien.core.synthesis.face_model import load_face_model
from mien.core.synthesis.painter import Painter
from mien.core.synthesis.reader import read_face
from mien.core.synthesis.stand_ins import draw_stand_in


def anonymized(image, settings, edits=None):
    return anonymize_image(image, find_faces(image), settings, edits)


def reading_of(image):
    real = read_face(load_face_model(), image, find_faces(image)[0])
    return real.crop, real


def shown_to_the_generator(monkeypatch, real, stand_in):
    anonymizer, shown = make_anonymizer(), []
    monkeypatch.setattr(Painter, "paint", lambda _, canvas: shown.append(canvas) or canvas[..., :3].copy())
    anonymizer.draw(real, stand_in, True)
    return shown[0]


def test_the_generator_is_blind_to_what_lies_inside_the_mask(face, monkeypatch):
    (crop, real), rng = reading_of(face), np.random.default_rng(0)
    stand_in = draw_stand_in(load_face_model(), rng)
    expected = shown_to_the_generator(monkeypatch, real, stand_in)
    inside, noise = expected[..., 3:4] > 0, rng.integers(0, 256, crop.shape, np.uint8)
    assert inside[tuple(np.rint(real.shape).astype(int).T[::-1])].all()
    for where, same in ((inside, True), (~inside, False)):
        other = real._replace(crop=np.where(where, noise, crop))
        assert np.array_equal(shown_to_the_generator(monkeypatch, other, stand_in), expected) == same


def test_the_generator_is_blind_to_the_persons_inner_landmarks(face, monkeypatch):
    _, real = reading_of(face)
    stand_in, mesh = draw_stand_in(load_face_model(), np.random.default_rng(0)), real.mesh.copy()
    mesh[[*LIPS, *MOUTH, *BROWS[0], *BROWS[1], 4, 129, 358]] += [2, 5, 0]
    shown = [shown_to_the_generator(monkeypatch, r, stand_in) for r in (real, real._replace(mesh=mesh))]
    assert np.array_equal(*shown)


def test_no_pixel_of_a_feature_shows_through(group, settings):
    for face in find_faces(group):
        patch = settings.anonymizer.replace(group, face, np.random.default_rng(0), True)
        x, y = np.rint(geometry.transform(patch.to_patch, face.landmarks[17:])).astype(int).T
        assert patch.opacity[y, x].min() > 0.9 and patch.opacity[y[10:], x[10:]].min() > 0.999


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
