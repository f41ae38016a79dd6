import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from mien.core.base.files import digest_of
from mien.core.base.models import ASSETS
from mien.core.workflows.anonymizing import anonymize_files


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


def test_an_interrupted_runs_summary_does_not_pass_for_a_finished_ones():
    def after_one_file(outcomes, total, label):
        yield next(iter(outcomes))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        anonymize_files(["in"], "out", progress=after_one_file, notify=(told := []).append)
    assert "1 written" in told[-2] and "stopped before its end" in told[-1]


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
        ["in", "-o", "link", "--overwrite"],
        ["in", "-o", "in/visit 2", "--overwrite"],
        ["in", "-o", "out", "--report", "consent.csv", "--overwrite"],
        ["in", "-o", "out", "--report", "labels.json"],
        ["in", "-o", "out", "--report", "out/deep/report.json"],
        ["in/visit 2", "-o", "in", "--report", "link/report.json"],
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
    (tmp_path / "consent.csv").write_text("Jane Doe,yes")
    (tmp_path / "labels.json").write_text('{"format": 1, "files": []}')
    before = tree(".")
    assert mien("anonymize", *arguments)[0] == 2 and tree(".") == before


def test_a_portrait_never_lands_on_an_input(mien, tree):
    shutil.copy("in/a.JPG", "in/a_1.JPG")
    status, printed = mien("anonymize", "in/a_1.JPG", "-o", "in/a.JPG", "--cover", "portrait", "--overwrite")
    assert status == 1 and "would overwrite" in printed and tree("in")["a_1.JPG"] == tree("in")["a.JPG"]


def test_a_rerun_skips_only_what_matches_its_record(mien, tree, tmp_path, face):
    def rerun(*options):
        return mien("anonymize", "in/a.JPG", "-o", "out", *options)[1]

    assert "1 written" in rerun() and "1 skipped" in rerun()
    shutil.copy("in/a.JPG", "out/a.JPG")
    assert "1 written" in rerun("--overwrite") and tree("out")["a.JPG"] != tree("in")["a.JPG"]
    Image.fromarray(face[5:]).save("in/a.JPG")
    assert "1 written" in rerun("--overwrite")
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


@pytest.mark.parametrize("command", [["anonymize"], ["alter", "--age", "old"]])
def test_swapped_arguments_cost_no_original(mien, tree, command):
    assert mien(*command, "in", "-o", "out")[0] == 0
    originals = tree("in")
    status, printed = mien(*command, "out", "-o", "in")
    assert status == 1 and "in/a.JPG is in the way" in printed and tree("in") == originals
    assert mien(*command, "out", "-o", "in", "--overwrite")[0] == 0 and tree("in") != originals


@pytest.mark.parametrize("cover", ["face", "portrait"])
def test_a_second_card_at_the_same_path_is_another_input(mien, tree, cover):
    def run(*options):
        return mien("anonymize", "in/a.JPG", "-o", "out", "--cover", cover, *options)[0]

    assert run() == 0
    first = tree("out")
    Image.new("RGB", (80, 80)).save("in/a.JPG")
    assert run() == run("--overwrite") == 1 and tree("out") == first
    shutil.copy(ASSETS / "demo/invented-02/sad/1.jpg", "in/a.JPG")
    assert run() == 1 and tree("out") == first
    assert run("--overwrite") == 0 and tree("out") != first


def test_mien_knows_its_outputs_wherever_they_are_moved(mien, tree, tmp_path):
    mien("anonymize", "in", "-o", "out")
    mien("anonymize", "in", "-o", "other")
    Path("out").rename("moved")
    Path("in").rename("card")
    assert "2 skipped" in mien("anonymize", "card", "-o", "card/../moved")[1]
    assert mien("anonymize", "card", "-o", tmp_path / "moved", "--cover", "portrait")[0] == 0
    assert set(tree("moved")) == {"a_1.JPG", "visit 2/患者.happy_1.gif"} and len(tree("other")) == 2


def test_copies_and_numbered_names_keep_their_own_portraits(mien, tree):
    shutil.copy("in/a.JPG", "in/a_1.JPG")
    for expected in ("2 written", "2 skipped"):
        status, printed = mien("anonymize", "in/a_1.JPG", "in/a.JPG", "-o", "out", "--cover", "portrait")
        assert status == 0 and expected in printed and set(tree("out")) == {"a_1.JPG", "a_1_1.JPG"}


def test_colliding_portraits_fail_on_every_run(mien, tree):
    Image.open(ASSETS / "demo/invented-02/sad/1.jpg").save("in/visit 2/患者.happy.gif")
    results = []
    for options in ([], [], ["--overwrite"]):
        status, printed = mien("anonymize", "in/visit 2", "-o", "out", "--cover", "portrait", *options)
        assert status == 1 and "Failed in/visit 2/患者.happy.gif" in printed
        results.append(tree("out"))
    assert results[0] == results[1] == results[2]


def test_old_outputs_stay_until_the_new_ones_are_written(mien, tree, monkeypatch):
    def full(path, content):
        raise OSError(28, "No space left on device")

    mien("anonymize", "in", "-o", "out")
    before = tree("out")
    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    status, printed = mien("anonymize", "in", "-o", "out", "--cover", "portrait")
    assert status == 1 and tree("out") == before and "out/a.JPG is not from this run" in printed


def test_overwrite_deletes_no_file_that_it_does_not_replace(mien, tree):
    shutil.copytree("in", "backup")
    assert mien("anonymize", "in/a.JPG", "-o", "backup", "--cover", "portrait")[0] == 1
    printed = mien("anonymize", "in/a.JPG", "-o", "backup", "--cover", "portrait", "--overwrite")[1]
    assert "backup/a.JPG is not from this run" in printed and tree("backup")["a.JPG"] == tree("in")["a.JPG"]


def test_a_report_replaces_an_earlier_one(mien):
    for expected in ("written", "skipped"):
        mien("anonymize", "in/a.JPG", "-o", "out", "--report", "report.json")
        assert json.loads(Path("report.json").read_text())["files"][0]["status"] == expected


def test_outputs_of_the_first_version_need_overwrite_once(mien, tree, home):
    (home / "records").mkdir()
    Path("in/out").mkdir()
    shutil.copy(ASSETS / "demo/invented-02/sad/1.jpg", "in/out/a.JPG")
    (home / "records" / digest_of(Path("in/out/a.JPG"))).touch()
    (old_record := home / "records" / f"{'0' * 64}.json").write_text("{}")
    command = ["anonymize", "in", "-o", "in/out", "--cover", "portrait"]
    status, printed = mien(*command)
    assert status == 1 and "--overwrite" in printed and not old_record.exists()
    assert mien(*command, "--overwrite")[0] == mien(*command)[0] == 0 and "a.JPG" not in tree("in/out")
