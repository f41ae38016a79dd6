import json
import shutil

import pytest
from PIL import Image

from core.models import ASSETS


@pytest.fixture(autouse=True)
def photos(tmp_path, face, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/visit 2").mkdir(parents=True)
    Image.fromarray(face).save("in/a.JPG")
    Image.fromarray(face).save("in/visit 2/患者.happy", "GIF")


@pytest.fixture
def tree(tmp_path):
    def files(folder):
        root = tmp_path / folder
        return {p.relative_to(root).as_posix(): p.read_bytes() for p in root.rglob("*") if p.is_file()}

    return files


def test_out_mirrors_the_media_and_bad_files_stop_nothing(mien, tree, tmp_path):
    (tmp_path / "in/names.csv").write_text("Jane Doe")
    (tmp_path / "in/[red]broken.png").write_bytes(b"\x89PNG")
    Image.new("RGB", (80, 80)).save("in/wall.png")
    status, printed = mien("anonymize", "in", "-o", "out", "--report", "report.json")
    assert status == 1 and set(tree("out")) == {"a.JPG", "visit 2/患者.happy"}
    for line in (
        "Ignored in/names.csv",
        "Failed in/[red]broken.png",
        "Withheld in/wall.png: no face",
        "2 redrawn",
    ):
        assert line in printed
    files = {file["input"]: file for file in json.loads((tmp_path / "report.json").read_text())["files"]}
    [face] = files["in/a.JPG"]["faces"]
    assert len(files) == 5 and face["action"] == "redrawn" and face["why"] and len(face["box"]) == 4


@pytest.mark.parametrize(
    "arguments",
    [
        ["in", "-o", "in"],
        ["in/a.JPG", "-o", "in"],
        ["in/a.JPG", "-o", "in/../in/a.JPG"],
        ["in", "-o", "link"],
        ["in", "-o", "in/visit 2"],
        ["in", "-o", "one.jpg"],
        ["in", "-o", "out", "--report", "in/visit 2/患者.happy"],
        ["in", "-o", "out", "--model", "in"],
        ["in", "-o", "out", "--method", "magic"],
        ["missing", "-o", "out"],
    ],
)
def test_a_wrong_call_writes_nothing(mien, tree, tmp_path, arguments):
    (tmp_path / "link").symlink_to("in")
    before = tree(".")
    assert mien("anonymize", *arguments)[0] == 2 and tree(".") == before


def test_a_portrait_never_lands_on_an_input(mien, tree):
    shutil.copy("in/a.JPG", "in/a_1.JPG")
    status, printed = mien("anonymize", "in/a_1.JPG", "-o", "in/a.JPG", "--cover", "portrait")
    assert status == 1 and "would overwrite" in printed and tree("in")["a_1.JPG"] == tree("in")["a.JPG"]


def test_a_rerun_skips_only_what_matches_its_record(mien, tree, tmp_path, face):
    def rerun(*options):
        return mien("anonymize", "in/a.JPG", "-o", "out", *options)[1]

    assert "1 written" in rerun() and "1 skipped" in rerun()
    shutil.copy("in/a.JPG", "out/a.JPG")
    assert "1 written" in rerun() and tree("out")["a.JPG"] != tree("in")["a.JPG"]
    Image.fromarray(face[5:]).save("in/a.JPG")
    assert "1 written" in rerun()
    assert "1 written" in rerun("--method", "blur") and "1 written" in rerun()
    shutil.copytree(ASSETS / "model", "model")
    assert "1 skipped" in rerun("--model", "model")
    with (tmp_path / "model/faces.npz").open("ab") as file:
        file.write(b"changed")
    shutil.copytree("model", "other")
    assert "1 written" in rerun("--model", "other")
    for key, expected in (("one", "written"), ("one", "skipped"), ("two", "written")):
        (tmp_path / "key").write_text(key)
        assert f"1 {expected}" in rerun("--key-file", "key")


def test_what_looser_settings_wrote_does_not_stay(mien, tree):
    Image.new("RGB", (80, 80)).save("in/wall.png")
    assert mien("anonymize", "in", "-o", "out", "--keep-faceless")[0] == 0 and "wall.png" in tree("out")
    assert mien("anonymize", "in", "-o", "out", "--cover", "portrait")[0] == 1
    assert set(tree("out")) == {"a_1.JPG", "visit 2/患者.happy_1.gif"}


def test_out_may_lie_inside_the_input(mien, tree):
    for expected in ("2 written", "2 skipped"):
        assert expected in mien("anonymize", "in", "-o", "in/out")[1]
    assert len(tree("in/out")) == 2


def test_inputs_with_one_name_do_not_collide(mien, tree):
    shutil.copy("in/a.JPG", "in/visit 2")
    assert mien("anonymize", "in/a.JPG", "in/visit 2/a.JPG", "-o", "out")[0] == 0
    assert set(tree("out")) == {"a.JPG", "visit 2/a.JPG"}


def test_out_can_name_a_file_of_another_format(mien):
    assert mien("anonymize", "in/a.JPG", "-o", "new.png")[0] == 0 and Image.open("new.png").format == "PNG"


def test_the_key_repeats_a_run_and_shows_nowhere(mien, tree, home, monkeypatch):
    monkeypatch.setenv("MIEN_KEY", "correct horse")
    printed = (
        mien("anonymize", "in", "-o", "one", "--report", "r.json")[1]
        + mien("anonymize", "in", "-o", "two")[1]
    )
    assert tree("one") == tree("two") and "horse" not in printed
    assert not any(b"horse" in content for content in (tree(".") | tree(home)).values())
    assert sum(map(len, tree(home).values())) < 3000 and home.stat().st_mode & 0o077 == 0


def test_a_full_disk_leaves_no_half_file(mien, tree, monkeypatch):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[:5000])
        if len(content) > 5000:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", write_half)
    status, printed = mien("anonymize", "in", "-o", "out")
    assert status == 1 and "No space left" in printed and not tree("out")
