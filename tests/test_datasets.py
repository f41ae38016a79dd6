import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from mien.core.analysis.landmark_sets import LandmarkSet, landmark_set_names, save_landmark_set
from mien.core.base.errors import MienError
from mien.core.base.files import digest_of
from mien.core.base.models import ASSETS
from mien.core.datasets import dataset as reading
from mien.core.datasets import measure, sources, store
from mien.core.datasets.augment import augment
from mien.core.datasets.dataset import Options
from mien.core.datasets.listing import list_photos
from mien.core.faces.landmarks import find_faces

LAYOUTS = {
    "Yale": {"subject01.normal": ("subject01", "neutral"), "subject02.Surprised.gif": ("subject02", "surprised"), "subject01.wink": None},
    "JAFFE": {"jaffe/NA.HA1.39.tiff": ("NA", "happy"), "jaffe/KA.FE2.40.tiff": ("KA", "fearful")},
    "KDEF": {"AF01/AF01AFS.JPG": ("F01", "fearful"), "BM01/BM01NES.JPG": ("M01", "neutral"), "AF01/AF01ANFL.JPG": None},
    "CK+": {"cohn-kanade-images/S005/001/S005_001_00000011.png": ("S005", "disgusted"), "cohn-kanade-images/S005/001/S005_001_00000010.png": None},
    "London": {"smiling_front/001_08.jpg": ("001", "happy"), "neutral_left_profile/001_01.jpg": None},
    "FairFace": {"val/2.jpg": ("val/2.jpg", "")},
    "FDF": {"images/128/0.png": ("images/128/0.png", "")},
    "folders": {"set/007/Happiness/1.jpg": ("007", "happy"), "set/NA/pain/1.jpg": ("NA", "pain"), "loose.jpg": None},
}  # fmt: skip
LABEL_FILES = {
    "CK+": {"Emotion/S005/001/S005_001_00000011_emotion.txt": "   3.0000000e+00\n"},
    "FairFace": {"fairface_label_val.csv": "file,age,gender,race\nval/2.jpg,50-59,Female,East Asian\n"},
    "FDF": {"fdf_metainfo.json": json.dumps({"0": {"bounding_box": [0, 0, 1, 1]}})},
}


@pytest.fixture
def folder(tmp_path):
    for person in ("invented-01", "invented-02", "invented-03"):
        for emotion in ("happy", "sad"):
            shutil.copytree(ASSETS / "demo" / person / emotion, tmp_path / "set" / person / emotion)
    return tmp_path / "set"


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_are_recognised(tmp_path, layout):
    for name, text in (
        dict.fromkeys([*LAYOUTS[layout], "README.txt", "._x.jpg"], "") | LABEL_FILES.get(layout, {})
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    _, found, entries = list_photos(tmp_path)
    assert found == layout
    assert {e.file: None if e.dropped else (e.person, e.emotion) for e in entries} == LAYOUTS[layout]


def test_an_unknown_layout_says_what_is_known(tmp_path):
    (tmp_path / "a.jpg").touch()
    with pytest.raises(MienError, match="person/emotion/ folders"):
        list_photos(tmp_path)


def touched(root, pattern, people=("Ada", "Joy", "Noor"), emotions=("happy", "sad")):
    labels = {pattern.format(person=p, emotion=e): (p, e) for p in people for e in emotions}
    for name in labels:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return labels


@pytest.mark.parametrize(
    "pattern",
    [
        "study/{person}/{emotion}.jpg",
        "{person}/{emotion}_2.jpg",
        "{emotion}/{person}/1.jpg",
        "study/{person}/{emotion}/{emotion}.jpg",
    ],
)
def test_known_emotions_tell_the_layout(tmp_path, pattern):
    labels = touched(tmp_path, pattern)
    assert {e.file: (e.person, e.emotion) for e in list_photos(tmp_path)[2]} == labels


@pytest.mark.parametrize(
    "pattern, emotions, layout",
    [
        ("{emotion}/{person}/1.jpg", ("froh", "traurig"), "emotion/person/photo"),
        ("{person}/{emotion}/1.jpg", ("pain 1", "pain 2"), "person/emotion/photo"),
        ("study/{person}/{emotion}.jpg", ("froh", "traurig"), "person/emotion"),
        ("study/{emotion}/{person}.jpg", ("happy", "sad"), "emotion/person"),
        ("{emotion}/{person}.jpg", ("happy", "sad"), "emotion/person"),
    ],
)
def test_a_layout_that_would_be_a_guess_is_asked_for(tmp_path, pattern, emotions, layout):
    labels = touched(tmp_path, pattern, emotions=emotions)
    with pytest.raises(MienError, match="--layout"):
        list_photos(tmp_path)
    assert {e.file: (e.person, e.emotion) for e in list_photos(tmp_path, folders=layout)[2]} == labels


def test_waves_are_not_taken_for_people(tmp_path):
    for wave in ("wave 1", "wave 2"):
        touched(tmp_path, wave + "/{emotion}/{person}.jpg")
    with pytest.raises(MienError, match="--layout"):
        list_photos(tmp_path)


def test_the_command_takes_the_layout(folder, mien):
    (folder / "invented-01/happy").rename(folder / "invented-01/froh")
    assert mien("data", "import", folder, "--layout", "emotion/person/photo")[0] == 0
    assert set(store.load_dataset("set").people) == {"froh", "happy", "sad"}


def test_every_dropped_photo_has_its_reason(folder, group):
    one, two = folder / "invented-01", folder / "invented-02"
    Image.open(one / "happy/1.jpg").save(one / "happy/copy.png")
    shutil.copy(two / "happy/1.jpg", two / "sad/wrong.jpg")
    Image.new("RGB", (99, 99)).save(one / "sad/wall.jpg")
    Image.fromarray(group).save(one / "sad/group.jpg")
    (one / "sad/broken.jpg").write_bytes(b"no")
    dataset = store.import_dataset(folder, "set", Options())
    reasons = {e.file.removeprefix("invented-"): e.dropped for e in dataset.entries if e.dropped}
    expected = {"01/happy/copy.png": "duplicate of", "02/happy/1.jpg": "conflicting", "02/sad/wrong.jpg": "conflicting",
        "01/sad/wall.jpg": "no face", "01/sad/group.jpg": "several faces", "01/sad/broken.jpg": "no photo or video"}  # fmt: skip
    assert reasons.keys() == expected.keys() and all(word in reasons[file] for file, word in expected.items())
    assert len(dataset.photos) == len(dataset.measurements) == 11


def test_an_import_outlives_its_folder_and_is_measured_once(folder, monkeypatch):
    first = store.import_dataset(folder, "../Ünï", Options())
    monkeypatch.setattr(measure, "find_dlib_faces", None)
    second = store.import_dataset(folder, "again", Options())
    with pytest.raises(MienError, match="already"):
        store.import_dataset(folder, "AGAIN", Options())
    shutil.rmtree(folder)
    assert np.array_equal(first.measurements, second.measurements)
    assert store.load_dataset("../ünï").image(0).shape == (352, 288, 3)


def test_a_zip_from_a_mac_imports(folder, home):
    members = {f"set/{p.relative_to(folder)}": p.read_bytes() for p in folder.rglob("*.jpg")}
    members |= {"__MACOSX/set/invented-01/happy/._1.jpg": b"x", "set/.DS_Store": b"x"}
    assert len(store.import_dataset(zipped(members), "mac", Options()).entries) == 12
    assert not any((home / "unpacking").iterdir())


@pytest.mark.parametrize(
    "name, size, message",
    [
        ("../a.jpg", 1, "outside"),
        ("/a.jpg", 1, "outside"),
        ("a\\..\\..\\b", 1, "outside"),
        ("a.jpg", 2**28, "limits"),
    ],
)
def test_a_hostile_zip_is_refused(name, size, message):
    with pytest.raises(MienError, match=message):
        store.import_dataset(zipped({name: bytes(size)}), "zip", Options())
    assert store.dataset_names() == [store.DEMO]


def test_london_downloads(served, folder, monkeypatch):
    monkeypatch.setattr(sources, "LONDON_URL", f"{served[1]}/london.zip")
    with pytest.raises(MienError, match="could not be fetched"):
        sources.download_london()
    names = [
        "neutral_front/001_03.jpg",
        "smiling_front/001_08.jpg",
        "smiling_front/._001_08.jpg",
        "composite/f.jpg",
    ]
    members = {
        f"webmorphR.stim-{sources._LONDON_COMMIT}/inst/{name}": path.read_bytes()
        for name, path in zip(names, folder.rglob("*.jpg"), strict=False)
    }
    info = f"webmorphR.stim-{sources._LONDON_COMMIT}/data-raw/london_info.csv"
    members[info] = "face_id,face_age,face_gender,face_eth\n001,24,female,white\n"
    (served[0] / "london.zip").write_bytes(zipped(members).getvalue())
    assert [(e.person, e.emotion, e.attributes["gender"]) for e in sources.download_london().entries] == [
        ("001", "neutral", "female"),
        ("001", "happy", "female"),
    ]


def test_a_withdrawn_person_leaves_no_trace(folder, home, mien):
    Image.open(folder / "invented-02/sad/1.jpg").save(folder / "invented-02 ID photo.jpg", quality=50)
    shutil.copy(folder / "invented-02/sad/2.jpg", folder / "invented-03/sad/misfiled.jpg")
    before = store.import_dataset(folder, "set", Options())
    assert mien("anonymize", folder / "invented-02", "-o", folder.parent / "scenes")[0] == 0
    for left in ("datasets/killed/photos", "unpacking/killed"):
        shutil.copytree(folder / "invented-02", home / left)
    save_landmark_set("derived", LandmarkSet([1], datasets=["set"]))
    save_landmark_set("unrelated", LandmarkSet([1]))
    status, printed = mien("data", "delete", "set", "--person", "invented-02", "--yes")
    assert status == 0 and "'derived'" in printed and landmark_set_names()[:2] == ["unrelated", "all"]

    theirs = before.people == "invented-02"
    assert np.array_equal(store.load_dataset("set").measurements, before.measurements[~theirs])
    traces = [b"invented-02", *(path.read_bytes() for path in (folder / "invented-02").rglob("*.jpg"))]
    traces += [m[part].tobytes() for m in before.measurements[theirs] for part in ("landmarks", "digest")]
    traces += [digest_of(path).encode() for path in (folder / "invented-02").rglob("*.jpg")]
    everything = b"".join(
        bytes(path) + (path.read_bytes() if path.is_file() else b"") for path in home.rglob("*")
    )
    assert not any(path.is_file() for path in (home / "records").rglob("*"))
    assert not any(trace in everything for trace in traces)

    assert mien("data", "delete", "set", "--yes")[0] == 0
    assert not any((home / "datasets").iterdir()) and not any((home / "landmark-cache").iterdir())
    assert len(list(folder.rglob("*.jpg"))) == 14


def test_deleting_names_the_other_sets_with_the_same_photos(folder, mien):
    store.import_dataset(folder, "set", Options())
    for name, person in (("copies", "invented-02"), ("others", "invented-03")):
        (place := folder.parent / name / "P7").mkdir(parents=True)
        Image.open(folder / person / "sad/1.jpg").save(place / "sad.png")
        store.import_dataset(place.parent, name, Options())
    printed = mien("data", "delete", "set", "--person", "invented-02", "--yes")[1]
    assert "stay in 'copies' (as 'P7'):" in printed and "others" not in printed
    assert "stay in 'others':" in mien("data", "delete", "set", "--yes")[1]


@pytest.mark.parametrize("module, step", [(reading, "share_inside_box"), (store, "save_dataset")])
def test_a_cancelled_import_leaves_nothing(folder, home, monkeypatch, module, step):
    def cancel(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(module, step, cancel)
    with pytest.raises(KeyboardInterrupt):
        store.import_dataset(folder, "set", Options())
    assert not [*home.glob("landmark-cache/*"), *home.glob("datasets/*")]


def test_fdf_is_filtered_by_the_thesis_confidence(tmp_path):
    (tmp_path / "train/images").mkdir(parents=True)
    for i in range(3):
        Image.open(ASSETS / f"demo/invented-0{i + 1}/happy/1.jpg").save(tmp_path / f"train/images/{i}.png")
    np.save(tmp_path / "train/bounding_box.npy", [[0.1, 0.1, 0.9, 0.9], [30, 30, 260, 300], [0, 0, 144, 352]])
    dataset = store.import_dataset(tmp_path, "fdf", Options())
    assert ["lie in the face's box" in entry.dropped for entry in dataset.entries] == [False, False, True]


@pytest.mark.parametrize("seed", range(4))
def test_augmented_landmarks_stay_on_their_features(face, seed):
    image, landmarks = augment(face, find_faces(face)[0].landmarks, np.random.default_rng(seed))
    assert not np.array_equal(image, face) and np.abs(landmarks - find_faces(image)[0].landmarks).mean() < 2.5


def test_the_demo_cohort_is_whole_and_says_it_is_synthetic():
    assert store.load_dataset("demo").summary() == "96 synthetic photos of 12 people in 4 emotions; 0 dropped"
