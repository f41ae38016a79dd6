"""Leaks planted in an otherwise sound output, and what the audit concludes."""

import io
import os
import shutil
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from mien.core.base.choices import Verdict
from mien.core.evaluation.audit import recognizers, search
from mien.core.evaluation.audit.folders import Pair, audit_folders, audit_pairs
from mien.core.evaluation.audit.gallery import Gallery
from mien.core.evaluation.audit.originals import Original, OriginalFace
from mien.core.evaluation.audit.outputs import Finding, Likeness, Output, Searched
from mien.core.evaluation.audit.strangers import Strangers, mark_matches
from mien.core.faces.detect import detect
from mien.core.faces.recognizer import embed_keypoints
from tests.test_audit import COSINE, DLIB

CLEAR = OriginalFace(np.zeros((5, 2)), None, np.ones((2, 1)), doubtful=False)


def unit_embedding(image, keypoints):
    return (embedding := embed_keypoints(image, keypoints)) / np.linalg.norm(embedding)


def changed(face, change):
    left, top, right, bottom = (detect(face)[0].box_xyxy + [-8, -8, 8, 8]).clip(0).astype(int)
    output = face.copy()
    output[top:bottom, left:right] = change(face[top:bottom, left:right])
    return output


def encoded(pixels, kind="JPEG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.fixture
def filled(face):
    return changed(face, lambda _: 128)


@pytest.fixture
def out(tmp_path, face, filled, monkeypatch):
    """A sound output of in/a.png."""
    monkeypatch.setattr(recognizers, "SFACE", type(recognizers.SFACE)("none", "unreachable", ""))
    for folder, pixels in (("in", face), ("out", filled)):
        (tmp_path / folder).mkdir()
        Image.fromarray(pixels).save(tmp_path / folder / "a.png")
    return tmp_path / "out"


def audited(out, recognizer=DLIB):
    return audit_folders(out.parent / "in", out, recognizer)


def named(out):
    return [line.split()[0] for line in audited(out).match_lines()]


LEAKS = {
    "mirrored": lambda face: face[:, ::-1],
    "turned": np.rot90,
    "upside down": lambda face: face[::-1, ::-1],
    "tilted": lambda face: np.array(Image.fromarray(face).rotate(25, Image.Resampling.BILINEAR, True)),
    "cropped": lambda face: face[len(face) // 5 :, face.shape[1] // 6 :],
    "halved": cv2.pyrDown,
    "dimmed": lambda face: cv2.convertScaleAbs(face, alpha=0.04),
    "elsewhere": lambda face: np.pad(face, [(0, 0), (500, 0), (0, 0)]),
    "alpha": lambda face: np.dstack([np.full_like(face, 255), face[..., 1]]),
    "negative alpha": lambda face: np.dstack([np.zeros_like(face), 255 - face[..., 1]]),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_changed_copy_is_caught(out, face, kind):
    Image.fromarray(LEAKS[kind](face)).save(out / "a.png")
    audit = audited(out)
    assert audit.leaks == ["a.png"] and audit.verdict is Verdict.FAILED


@pytest.mark.parametrize("name", ["b.png", "a.jpg", "a.png.bak", ".hidden/.x", "notes.txt"])
def test_a_copy_is_caught_and_named_whatever_it_is_called(out, name):
    (out / name).parent.mkdir(exist_ok=True)
    shutil.copy(out.parent / "in/a.png", out / name)
    assert named(out) == [name]


def test_a_withheld_originals_face_is_looked_for(out, face, group):
    Image.fromarray(group).save(out.parent / "in/withheld.png")
    assert audited(out).verdict is Verdict.NOT_VERIFIED
    Image.fromarray(group[:, group.shape[1] // 2 :]).save(out / "a.png")
    audit = audited(out)
    assert audit.leaks == ["a.png"] and "a face of withheld.png" in audit.match_lines()[0]


def test_later_pages_and_thumbnails_are_searched(out, face, filled):
    (out / "pages.tif").write_bytes(
        encoded(filled, "TIFF", save_all=True, append_images=[Image.fromarray(face)])
    )
    (out / "thumbnail.jpg").write_bytes(encoded(filled, exif=b"Exif\0\0II*\0\x08" + bytes(9) + encoded(face)))
    assert named(out) == ["pages.tif", "thumbnail.jpg"]


@pytest.mark.parametrize("turns", range(4))
def test_a_face_that_the_anonymizers_detectors_miss_is_caught(out, face, monkeypatch, turns):
    monkeypatch.setattr(search, "detect_faces", lambda image, thorough: [])
    Image.fromarray(np.rot90(np.pad(face, [(0, 90), (200, 0), (0, 0)]), turns)).save(out / "b.png")
    assert named(out) == ["b.png"]


def test_a_blur_is_judged_where_the_face_was_though_no_detector_fires(out, face, monkeypatch):
    monkeypatch.setattr("mien.core.evaluation.audit.outputs.search", lambda *_: [])
    Image.fromarray(cv2.GaussianBlur(face, (0, 0), 1.5)).save(out / "a.png")
    assert named(out) == ["a.png"]


def test_a_fill_is_no_match_even_to_a_recogniser_that_tells_nobody_apart(out):
    audit = audited(out, recognizers.Recognizer("blind", lambda *_: np.ones(1), 0.4))
    assert audit.verdict is Verdict.PASSED and len(audit.face_table()) == 1


@pytest.mark.parametrize("highest, matches", [(0.85, False), (0.95, True)])
def test_what_may_be_no_face_matches_only_as_a_copy(monkeypatch, highest, matches):
    monkeypatch.setattr(
        "mien.core.evaluation.audit.strangers.strangers_to", lambda gallery: Strangers(0, 0.1)
    )
    finding = Finding(None, 1, "a", highest, doubtful=True)
    gallery = Gallery({"a": Original(False, views=[CLEAR])}, COSINE)
    mark_matches([Searched(Output("a", b""), [finding])], gallery)
    assert finding.matches is matches


@pytest.mark.parametrize("cosine, counted", [(0.85, 0), (0.95, 0.95)])
def test_a_doubtful_original_is_matched_only_by_a_copy(cosine, counted):
    gallery = Gallery({"a": Original(False, views=[replace(CLEAR, doubtful=True)])}, COSINE)
    assert gallery.nearest([np.array([cosine])]) == ("a", counted)


def test_what_may_hold_pictures_and_cant_be_read_fails(out, face):
    with zipfile.ZipFile(out / "backup.zip", "w") as archive:
        archive.write(out.parent / "in/a.png")
    (out / "letter.pdf").write_bytes(encoded(face, "PDF"))
    (out / "cut.jpg").write_bytes(encoded(face)[:2000])
    (out / "empty.mp4").touch()
    (out / "page.html").write_text('<img src="data:image/png;base64,AAAA">')
    (out / "link").symlink_to("nowhere")
    os.mkfifo(out / "pipe")
    bad = {path.name for path in out.iterdir()} - {"a.png"}
    (out / "manifest.csv").write_text("file,person\na.png,Zoë\n", encoding="utf-8")
    audit = audited(out)
    assert set(audit.unchecked) == bad and audit.verdict is Verdict.FAILED and not audit.leaks


def test_an_original_whose_faces_are_unknown_fails(out, face):
    (out.parent / "in/cut.jpg").write_bytes(encoded(face)[:2000])
    (out.parent / "in/consent.txt").write_text("yes")
    for folder in (out, out.parent / "in"):
        Image.new("RGB", (99, 99)).save(folder / "nobody.png")
    assert set(audited(out).unchecked) == {"cut.jpg", "nobody.png"}


def test_only_an_independent_recogniser_clears_an_output(out, mien, monkeypatch):
    status, printed = mien("audit", out.parent / "in", out)
    assert status == 3 and "Not verified" in printed and "Passed" not in printed
    independent = recognizers.Recognizer("other", unit_embedding, 0.4)
    monkeypatch.setattr("mien.core.workflows.auditing.best_recognizer", lambda file: independent)
    status, printed = mien("audit", out.parent / "in", out)
    assert status == 0 and "Passed" in printed
    (out / "x.bin").write_bytes(b"\0")
    status, printed = mien("audit", out.parent / "in", out)
    assert status == 1 and "Not checked: x.bin" in printed


def test_an_empty_output_is_an_error(out, mien):
    (out / "a.png").unlink()
    status, printed = mien("audit", out.parent / "in", out)
    assert status == 2 and "holds no photo or video" in printed


def test_leaks_go_by_the_originals_names_which_the_summary_keeps_to_itself(out):
    clear = out.parent / "in/a.png"
    audit = audit_pairs(
        {"Jane": Pair(clear, [clear], False), "Joe": Pair(clear, [out / "a.png"], False)}, [], DLIB
    )
    assert audit.leaks == ["Jane"] and "Jane" not in audit.summary() and "a.png" not in audit.summary()


@pytest.mark.parametrize(
    "similarities, matches",
    [
        ([0.55], 1),  # beyond chance in one try
        ([0.55] + [0.1] * 999, 0),  # but not in a million
        ([0.85] + [0.1] * 999, 1),
        ([0.3] * 70 + [0.1] * 30, 0),
        ([0.3] * 80 + [0.1] * 20, 80),  # a weak method
    ],
)
def test_a_match_is_an_excess_over_strangers(monkeypatch, similarities, matches):
    monkeypatch.setattr(
        "mien.core.evaluation.audit.strangers.strangers_to", lambda gallery: Strangers(0, 0.1)
    )
    findings = [Finding(None, 1, "a", s, Likeness(s, None)) for s in similarities]
    gallery = Gallery({"a": Original(False, views=[CLEAR] * len(findings))}, COSINE)
    mark_matches([Searched(Output("a", b""), [finding]) for finding in findings], gallery)
    assert sum(finding.matches for finding in findings) == matches
