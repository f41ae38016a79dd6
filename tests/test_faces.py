import cv2
import dlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mien.core.base.models import RECOGNIZER
from mien.core.base.runtime import session
from mien.core.faces import dlib_resnet, geometry, recognizer, yunet
from mien.core.faces.detect import detect
from mien.core.faces.dlib_landmarks import find_dlib_faces
from mien.core.faces.landmarks import find_faces


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (500, 400)])
def test_an_empty_image_has_no_face(shape):
    assert detect(np.full((*shape, 3), 200, np.uint8)) == []


@pytest.mark.parametrize("factor", [0.12, 0.4, 1, 3, 9])
def test_a_face_is_found_once_at_every_size(face, factor):
    [found] = detect(cv2.resize(face, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA))
    assert found.box_xyxy / factor == pytest.approx(detect(face)[0].box_xyxy, abs=25)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_sideways_photo_gives_the_same_landmarks(face, turns):
    [upright], [turned] = find_faces(face), find_faces(np.rot90(face, turns).copy())
    back = geometry.transform(geometry.similarity(turned.landmarks, upright.landmarks), turned.landmarks)
    assert np.abs(back - upright.landmarks)[17:].mean() < 1  # the jaw's points slide along it


@pytest.mark.parametrize("degrees", [25, 45, -60, 130])
def test_a_tilted_face_gets_the_same_landmarks(face, degrees):
    turn = cv2.getRotationMatrix2D((144, 170), degrees, 1)
    [tilted] = find_faces(cv2.warpAffine(face, turn, face.shape[1::-1], borderMode=cv2.BORDER_REPLICATE))
    assert np.abs(tilted.landmarks - geometry.transform(turn, find_faces(face)[0].landmarks)).mean() < 2.5


def test_faces_lying_different_ways_are_all_found(face):
    square = face[:288]
    assert len(detect(np.hstack([np.rot90(square, turns) for turns in range(4)]))) == 4


def test_small_faces_are_found_across_the_tiles_of_a_large_sideways_photo(face):
    image = np.full((2400, 2400, 3), 220, np.uint8)
    for corner in (10, 1700, 2020, 2300):
        image[corner : corner + 70, corner : corner + 58] = cv2.resize(
            face, (58, 70), interpolation=cv2.INTER_AREA
        )
    assert len(detect(np.rot90(image).copy())) == 4


def test_mirrored_landmarks_are_those_of_the_mirrored_photo(face):
    mirrored = geometry.mirror(find_faces(face)[0].landmarks, face.shape[1])
    assert np.abs(mirrored - find_faces(cv2.flip(face, 1))[0].landmarks).max() < 8
    assert list(geometry.MIRRORED[geometry.MIRRORED]) == list(range(68))


@settings(derandomize=True, deadline=None)
@given(st.floats(-3, 3), st.floats(0.05, 20), st.floats(-1e3, 1e3))
def test_a_similarity_is_recovered_exactly(angle, scale, shift):
    points = np.random.default_rng(0).normal(size=(68, 2))
    affine = np.c_[
        scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]), [shift, 2]
    ]
    assert geometry.similarity(points, geometry.transform(affine, points)) == pytest.approx(affine, abs=1e-6)


def test_the_onnx_recogniser_equals_dlibs(face):
    landmarks = find_faces(face)[0].landmarks
    chip = geometry.crop(face, recognizer.to_chip(landmarks), dlib_resnet.INPUT_SIZE)
    expected = dlib.face_recognition_model_v1(str(RECOGNIZER.path())).compute_face_descriptor(chip)
    [[exact]] = session(dlib_resnet.as_onnx(RECOGNIZER.path().read_bytes())).run(None, {"rgb": chip})
    assert exact == pytest.approx(np.array(expected), abs=1e-4)
    assert np.linalg.norm(recognizer.embed(face, landmarks) - exact) < 0.1  # in integers


def test_scanning_in_blocks_changes_nothing(group, monkeypatch):
    monkeypatch.setattr(yunet, "_BLOCK", 10**4)
    whole = yunet.scan(group, 0.3)
    monkeypatch.setattr(yunet, "_BLOCK", 23)
    for ours, expected in zip(yunet.scan(group, 0.3), whole, strict=True):
        assert len(expected) > 6 and ours == pytest.approx(expected, abs=1e-3)


def test_the_mesh_puts_the_features_where_dlib_does(group):
    for ours, dlibs in zip(find_faces(group), find_dlib_faces(group), strict=True):
        assert (
            np.linalg.norm(ours.landmarks - dlibs.landmarks, axis=1)[27:].mean() < 4
        )  # of a face 130 px wide
