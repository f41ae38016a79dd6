"""What a stand-in carries of a face, and what it leaves. The faces are invented, so these show workings, not rates."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from mien.core.base.keys import Key
from mien.core.base.models import ASSETS
from mien.core.faces.landmarks import find_faces
from mien.core.faces.measures import BLENDSHAPES, axes_at, blendshapes_of, pose_of
from mien.core.faces.mesh import EYES, OVAL
from mien.core.media.read import read_rgb
from mien.core.methods.base import Patch, rest_of
from mien.core.methods.by_name import make_anonymizer
from mien.core.methods.paste import paste
from mien.core.pipeline.covers import FACE, PORTRAIT
from mien.core.pipeline.linking import as_labelled, with_references
from mien.core.pipeline.photo import anonymize_image
from mien.core.pipeline.plan import PlannedFile
from mien.core.synthesis import shaping
from mien.core.synthesis.canvas import GROUND
from mien.core.synthesis.carrying import coarsened, unlinkable
from mien.core.synthesis.code import CODE, entries
from mien.core.synthesis.cues import LIGHT
from mien.core.synthesis.face_model import load_face_model
from mien.core.synthesis.reader import FaceState, observe, read_face
from mien.core.synthesis.stand_ins import childlike, draw_stand_in, draw_stranger


def photo(emotion, person=1):
    return read_rgb(ASSETS / f"demo/invented-{person:02}/{emotion}/1.jpg")


def copy_of(image, settings):
    return anonymize_image(image, find_faces(image), settings)


def blendshape(image, start):
    values = blendshapes_of(find_faces(image)[0].mesh)
    return np.mean([value for name, value in zip(BLENDSHAPES, values, strict=True) if name.startswith(start)])


def state_of(**values):
    model, known = load_face_model(), np.isin(CODE, list(values))
    code = model.likeliest_code(known, np.array([values[name] for name in CODE if name in values]))
    return FaceState(code, np.zeros(len(LIGHT)))


def portrait(state, seed=0, child=False):
    stand_in = draw_stand_in(load_face_model(), np.random.default_rng(seed), child)
    drawn = make_anonymizer().wearing(None, stand_in, state)
    return drawn.over(np.full_like(drawn.pixels, 200))


def creased(image):
    crease = np.zeros(image.shape[:2], np.float32)
    below_lip = np.rint(find_faces(image)[0].landmarks[57] + [0, 14]).astype(int)
    cv2.ellipse(crease, below_lip, (18, 9), 0, 180, 360, 0.5, 3)
    return (image * (1 - cv2.GaussianBlur(crease, (0, 0), 1.5))[..., None]).astype(np.uint8)


@pytest.mark.parametrize("cover", [FACE, PORTRAIT])
@pytest.mark.parametrize(("emotion", "measure"), [("happy", "mouthSmile"), ("surprised", "jawOpen")])
def test_a_copy_reads_like_its_original(settings, cover, emotion, measure):
    originals = [photo("neutral"), photo(emotion)]
    before = [blendshape(image, measure) for image in originals]
    after = [
        blendshape(copy_of(image, replace(settings, cover=cover)).picture, measure) for image in originals
    ]
    assert before[1] > before[0] + 0.15 and after == pytest.approx(before, rel=0.4, abs=0.1)


def test_every_stand_in_at_rest_measures_alike():
    model, state = load_face_model(), state_of(browDownLeft=-0.3, mouthSmileLeft=-0.8)
    stand_ins = [draw_stand_in(model, np.random.default_rng(seed)) for seed in range(20)]
    meshes = [shaping.shaped(model, each, state, model.usual_pose(state.code)) for each in stand_ins]
    assert np.std([blendshapes_of(mesh) for mesh in meshes], 0).max() < 0.06


def test_a_wink_stays_a_wink(settings):
    winking = portrait(state_of(**{"eye opening, left": -2.6, "eye opening, right": 0.3, "yaw": 0}))
    mesh = find_faces(copy_of(winking, settings).image)[0].mesh
    right, left = (mesh[eye[12], 1] - mesh[eye[4], 1] for eye in EYES)
    assert left < 0.45 * right


def test_a_crease_counts_only_as_a_change_from_rest():
    model, plain = load_face_model(), photo("neutral")
    face, marked = find_faces(plain)[0], creased(plain)

    def folds(image, usually):
        rest = None if usually is None else observe(model, usually, face)
        return np.linalg.norm(read_face(model, image, replace(face, rest=rest)).state.folds)

    assert folds(marked, plain) > 3
    assert folds(marked, marked) == folds(marked, None) == pytest.approx(0, abs=0.5)  # a scar, or a beard


def test_privacy_gives_up_motion_and_folds_first():
    model = load_face_model()
    state = replace(state_of(mouthSmileLeft=1.5, mouthPressLeft=3), folds=np.ones(48), motion=np.ones(48))
    whole, half = (coarsened(model, state, privacy) for privacy in (0, 0.5))
    assert whole.folds.all() and whole.motion.all() and not half.folds.any() and not half.motion.any()
    smile = entries("mouthSmile")
    assert half.code[smile] == pytest.approx(state.code[smile], abs=0.1)


def test_only_a_failed_check_moves_a_stand_in_farther_from_the_person():
    """That move is a trace of the person, so `--privacy` must not add to it."""
    model, image = load_face_model(), photo("neutral")
    person = read_face(model, image, find_faces(image)[0]).traits
    usual, private, second = (
        draw_stranger(model, np.random.default_rng(0), person, failures, suiting).markings @ person.markings
        for failures, suiting in ((0, 1), (0, 0), (1, 1))
    )
    assert second < usual == private


def test_the_landmark_methods_stand_in_takes_no_pattern_or_build_from_the_person():
    model, method = load_face_model(), replace(make_anonymizer(), landmark_weights=np.ones(68))
    first, second = (
        method.propose(read_face(model, image, find_faces(image)[0]), np.random.default_rng(0), True, 0)
        for image in (photo("neutral", 1), photo("neutral", 2))
    )
    assert np.array_equal(first.markings, second.markings) and np.array_equal(first.quirks, second.quirks)


def test_a_small_face_is_not_softened_twice():
    stripes = np.dstack([np.tile(128 + 100 * np.cos(np.arange(256) * np.pi / 8), (256, 1))] * 3).astype(
        np.uint8
    )
    paste(
        image := np.zeros((64, 64, 3), np.uint8),
        Patch(stripes, np.ones((256, 256), np.float32), 4 * np.eye(2, 3)),
    )
    assert np.ptp(image[32, 8:56, 0]) > 185


def test_a_portrait_drops_a_way_of_resting_and_keeps_each_change_from_it():
    model, brow = load_face_model(), np.array(CODE) == "browDownLeft"
    usual = state_of(mouthSmileLeft=0)
    low_brows = replace(usual, code=usual.code + 0.6 * brow)
    frowning = replace(usual, code=low_brows.code + 0.3 * brow, change=0.3 * brow)
    assert [unlinkable(model, state).code[brow].item() for state in (low_brows, frowning)] == pytest.approx(
        [0, 0.3]
    )


def test_a_portrait_carries_no_resting_folds(monkeypatch):
    monkeypatch.setattr("mien.core.synthesis.reader.POUT_RANGE", (-10, -9))
    model, image = load_face_model(), creased(photo("sad"))
    state = read_face(model, image, find_faces(image)[0]).state
    assert np.linalg.norm(state.folds) > 1 and not unlinkable(model, state).folds.any()


def test_someone_who_always_smiles_still_smiles(settings, face):
    rest = rest_of([settings.anonymizer.observe(face, find_faces(face)[0])] * 3)
    assert blendshape(copy_of(face, replace(settings, rest=rest)).image, "mouthSmile") > 0.6


def test_a_sets_rest_is_none_of_its_photos(settings):
    paths = sorted(ASSETS.glob("demo/invented-01/*/1.jpg"))
    planned = with_references([PlannedFile(path, path) for path in paths], ["p"] * len(paths))
    rests = [as_labelled(each, settings).rest for each in planned]
    assert all(np.array_equal(rest, rests[0]) for rest in rests)
    for image in map(read_rgb, paths):
        assert np.abs(settings.anonymizer.observe(image, find_faces(image)[0]) - rests[0]).max() > 0.5


@pytest.mark.parametrize("degrees", [-25, 0, 15])
def test_a_portrait_is_a_whole_head_in_the_originals_roll(settings, face, degrees):
    turn = cv2.getRotationMatrix2D((144, 160), degrees, 1)
    tilted = cv2.warpAffine(face, turn, (288, 352), borderMode=cv2.BORDER_REPLICATE)
    [drawn] = copy_of(tilted, replace(settings, cover=PORTRAIT)).portraits
    before, after = (find_faces(image)[0].mesh for image in (tilted, drawn))
    assert pose_of(after).degrees == pytest.approx(pose_of(before).degrees, abs=7)
    assert pose_of(after).degrees[2] == pytest.approx(pose_of(before).degrees[2], abs=2)
    assert len(drawn) >= 256 and (drawn[[0, -1], :20] == GROUND).all()
    beyond = (
        after[152, :2]
        + (after[[10, 152], :2] - after[152, :2]) * 1.2
        + [[0, 0], 0.1 * (after[152, :2] - after[10, :2])]
    )
    assert all(
        np.ptp(drawn[int(y), int(x)]) > 3 or drawn[int(y), int(x), 0] < 90 for x, y in beyond
    )  # hair, neck


def test_pose_angles_and_axes_are_inverses(face):
    pose = pose_of(find_faces(face)[0].mesh)
    assert pose._replace(axes=axes_at(30, -12, 50)).degrees == pytest.approx([30, -12, 50])


@pytest.mark.parametrize("cover", [FACE, PORTRAIT])
@pytest.mark.parametrize("child", [False, True])
def test_a_child_gets_a_childs_face(settings, cover, child):
    model, seen = load_face_model(), []
    for seed in range(4):
        original = portrait(state_of(yaw=0, mouthSmileLeft=-0.5), seed, child)
        copy = copy_of(original, replace(settings, cover=cover, key=Key(bytes([seed])))).picture
        seen.append(childlike(model, read_face(model, copy, find_faces(copy)[0]).traits.identity))
    assert (np.mean(seen) > 0.3) == child


@pytest.mark.parametrize("part", ["eyes", "mouth"])
def test_what_is_hidden_is_not_invented_nor_taken_for_skin(settings, part):
    image = photo("happy")
    mesh, dressed = find_faces(image)[0].mesh[:, :2], image.copy()
    if part == "eyes":
        for eye in EYES:
            cv2.ellipse(
                dressed,
                np.rint(mesh[eye].mean(0) + [0, 2]).astype(int),
                (25, 17),
                0,
                0,
                360,
                (18, 16, 20),
                -1,
            )
    else:
        cv2.fillPoly(dressed, [np.rint(mesh[[*OVAL[8:29], 195]]).astype(np.int32)], (130, 180, 220))
    plain, copy = (copy_of(picture, settings) for picture in (image, dressed))
    assert plain.faces[0].unseen == () and copy.faces[0].unseen == (part,)
    (hidden_x, hidden_y), (x, y) = np.rint(mesh[[468, 425] if part == "eyes" else [13, 9]]).astype(int)
    assert np.ptp(copy.image[hidden_y - 4 : hidden_y + 4, hidden_x - 8 : hidden_x + 8]) < 25
    skins = [result.image[y - 3 : y + 3, x - 3 : x + 3].mean((0, 1)) for result in (plain, copy)]
    assert skins[1] == pytest.approx(skins[0], rel=0.2)
