import io
import zipfile

import numpy as np
from onnx import TensorProto, helper
from PIL import Image
from playwright.sync_api import expect

from mien.core.faces.detect import detect


def as_upload(name, pixels):
    Image.fromarray(pixels).save(content := io.BytesIO(), "PNG")
    return {"name": name, "mimeType": "image/png", "buffer": content.getvalue()}


def drag(page, start, end, midway=lambda: None):
    """Positions are shares of the picture."""
    picture = page.locator(".box-picker img")
    picture.hover()
    x, y, width, height = picture.bounding_box().values()
    page.mouse.move(x + start[0] * width, y + start[1] * height)
    page.mouse.down()
    midway()
    page.mouse.move(x + end[0] * width, y + end[1] * height, steps=3)
    page.mouse.up()


def download(page, label):
    with page.expect_download() as event:
        page.get_by_role("button", name=label).click()
    return event.value.path()


def test_upload_correct_and_download(visit, group, face, home):
    page = visit("anonymize")
    wall = as_upload("![x](https:example.invalid).png", np.zeros_like(face))
    page.locator("input[type=file]").set_input_files(
        [as_upload("a.png", group), as_upload("a.png", face), wall]
    )
    expect(page.get_by_text("is withheld: no face was found")).to_be_visible()
    expect(page.get_by_text("Faces: 7 redrawn")).to_be_visible()
    first = np.array(Image.open(download(page, "Download this photo")))
    boxes = [found.box_xyxy.astype(int) for found in detect(group)]
    areas = [np.s_[top:bottom, left:right] for left, top, right, bottom in boxes]
    assert all((first[area] != group[area]).mean() > 0.5 for area in areas)
    assert zipfile.ZipFile(download(page, "Download all 2")).namelist() == ["a.png", "a (2).png"]

    shown = page.get_by_test_id("stImage").locator("img")
    before = shown.get_attribute("src")
    page.get_by_role("button", name="New stand-in").click()
    expect(shown).not_to_have_attribute("src", before)
    second = np.array(Image.open(download(page, "Download this photo")))
    assert [not np.array_equal(first[area], second[area]) for area in areas] == [True] + [False] * 5

    page.get_by_role("button", name="Leave it visible").click()
    expect(page.get_by_text("left visible in the downloads: 1")).to_be_visible()
    page.get_by_text("Cover a missed face").click()
    drag(page, (0.3, 0.4), (0.4, 0.5))
    expect(page.get_by_text("marked by hand")).to_be_visible()
    third = np.array(Image.open(download(page, "Download this photo")))
    assert np.array_equal(third[areas[0]], group[areas[0]]) and (third[290:345, 268:338] == 128).all()

    assert all(path.stat().st_size < 100 for path in home.rglob("*") if path.is_file())
    other = visit("anonymize")
    other.get_by_role("button", name="Try a sample").click()
    expect(other.get_by_text("Faces: 6 redrawn")).to_be_visible()
    expect(other.get_by_text("a.png")).to_have_count(0)
    other.get_by_text("Everything: portraits").click()
    expect(other.get_by_role("button", name="Download all 6")).to_be_visible()


def test_a_camera_shot_with_no_face_is_withheld(visit):
    page = visit("anonymize")
    page.get_by_text("Use the camera").click()
    page.wait_for_function("document.querySelector('video')?.readyState === 4")
    page.get_by_role("button", name="Take Photo").click()
    expect(page.get_by_text("is withheld: no face was found")).to_be_visible()


def test_the_audit_takes_a_users_own_recogniser(no_lpips, visit, tmp_path):
    """One that gives every face the same code must find every face to match."""
    ports = [
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, s)]
        for n, s in (("x", [1, 3, 112, 112]), ("y", None))
    ]
    nodes = [
        helper.make_node("Equal", ["x", "x"], ["same"]),
        helper.make_node("Cast", ["same"], ["y"], to=TensorProto.FLOAT),
    ]
    model = helper.make_model(
        helper.make_graph(nodes, "same", *ports), opset_imports=[helper.make_opsetid("", 17)], ir_version=8
    )
    (tmp_path / "same.onnx").write_bytes(model.SerializeToString())
    (tmp_path / "notes.onnx").write_text("no network")
    page = visit("anonymize")
    page.get_by_role("button", name="Try a sample").click()
    page.get_by_text("Audit this file").click()
    own = page.locator("input[accept*=onnx]")
    own.set_input_files(tmp_path / "notes.onnx")
    expect(page.get_by_text("notes.onnx is not an ONNX recogniser")).to_be_visible()
    own.set_input_files(tmp_path / "same.onnx")
    expect(page.get_by_text("Recogniser: same.onnx")).to_be_visible()
    expect(page.get_by_text("6 of 6 faces still match")).to_be_visible()
