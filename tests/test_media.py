import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from mien.core.base.errors import MienError
from mien.core.media.images import read_photo
from mien.core.pipeline.outcomes import Action
from mien.core.pipeline.photo import anonymize_photo

SECRET = "PATIENT-4711"


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def through(content, settings):
    result = anonymize_photo(read_photo(io.BytesIO(content)), "x", settings)
    assert all([face.action for face in page.faces] == [Action.REDRAWN] for page in result.pages)
    return result.files["x"], result.pages[0].covered


def opened(content):
    return Image.open(io.BytesIO(content))


@pytest.mark.parametrize(
    "kind, mode",
    [("PNG", mode) for mode in ("RGB", "RGBA", "L", "LA", "P")]
    + [("TIFF", mode) for mode in ("RGB", "RGBA", "L", "P", "CMYK")]
    + [
        ("BMP", "RGB"),
        ("BMP", "P"),
        ("PPM", "L"),
        ("PPM", "RGB"),
        ("GIF", "P"),
        ("GIF", "L"),
        ("WEBP", "RGB"),
    ],
)
def test_lossless_formats_keep_every_pixel_away_from_the_face(face, settings, kind, mode):
    image = Image.fromarray(face)
    content = saved(image.quantize() if mode == "P" else image.convert(mode), kind, lossless=True)
    output, covered = through(content, settings)
    before, after = opened(content), opened(output)
    assert (after.format, after.size) == (kind, before.size) and (after.mode == before.mode or kind == "GIF")
    changed = (np.array(before.convert("RGBA")) != np.array(after.convert("RGBA"))).any(2)
    assert not changed[~covered].any() and changed[covered].mean() > 0.7 and covered.mean() < 0.4


@pytest.mark.parametrize(
    "kind, mode",
    [("JPEG", "RGB"), ("JPEG", "L"), ("JPEG", "CMYK"), ("WEBP", "RGB"), ("HEIF", "RGB"), ("AVIF", "RGB")],
)
def test_lossy_formats_keep_format_size_and_colours(face, settings, kind, mode):
    content = saved(Image.fromarray(face).convert(mode), kind)
    output, covered = through(content, settings)
    before, after = opened(content), opened(output)
    assert (after.format, after.size, after.mode) == (kind, before.size, mode)
    difference = np.abs(np.array(before.convert("RGB"), int) - np.array(after.convert("RGB")))
    assert difference[~covered].mean() < 3 < difference[covered].mean() < 45


@pytest.mark.parametrize(
    "suffix, channels",
    [(".png", 1), (".png", 3), (".png", 4), (".tif", 1), (".tif", 3), (".pgm", 1), (".ppm", 3)],
)
@pytest.mark.parametrize("peak", [4095, 65535])
def test_sixteen_bits_stay_sixteen_bits(face, settings, suffix, channels, peak):
    deep = np.dstack([face[..., ::-1], np.full(face.shape[:2], 255)])[..., :channels] * (peak / 256)
    deep = (deep + np.random.default_rng(0).integers(0, 15, deep.shape)).astype(np.uint16).squeeze()
    if channels == 4:
        deep[..., 3] = 65535
    output, covered = through(cv2.imencode(suffix, deep)[1].tobytes(), settings)
    after = cv2.imdecode(np.frombuffer(output, np.uint8), cv2.IMREAD_UNCHANGED)
    assert after.dtype == np.uint16 and np.array_equal(after[~covered], deep[~covered])
    assert 0.005 < np.abs(after.astype(int) - deep)[covered].mean() / peak < 0.2


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
def test_a_rotation_tag_gives_the_result_of_an_upright_file(face, settings, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    output, _ = through(saved(Image.fromarray(np.rot90(face)), kind, exif=exif, lossless=True), settings)
    expected, _ = through(saved(Image.fromarray(face), "BMP"), settings)
    assert np.array_equal(opened(output), opened(expected))


def test_a_sideways_photo_with_no_tag_gets_the_same_stand_in(face, settings):
    output, _ = through(saved(Image.fromarray(np.rot90(face)), "PNG"), settings)
    expected, covered = through(saved(Image.fromarray(face), "PNG"), settings)
    assert np.abs(np.rot90(np.array(opened(output), int), -1) - opened(expected))[covered].mean() < 4


@pytest.mark.parametrize("kind", ["JPEG", "MPO", "PNG", "WEBP", "TIFF", "HEIF", "GIF"])
def test_no_metadata_or_trailing_data_survives(face, settings, kind):
    exif, image = Image.Exif(), Image.fromarray(face)
    exif[0x013B] = SECRET
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace("sRGB built-i".encode("utf-16-be"), SECRET.encode() * 2)
    extras = {"MPO": {"save_all": True, "append_images": [image]}, "HEIF": {"thumbnails": [128]}}.get(
        kind, {}
    )
    content = saved(
        image, kind, exif=exif.tobytes(), comment=SECRET, xmp=SECRET.encode(), icc_profile=profile, **extras
    )
    assert SECRET.encode() in content
    output, _ = through(content + (b"\0\0\0\x14free" + SECRET.encode()), settings)
    after = opened(output)
    assert (
        SECRET.encode() not in output
        and getattr(after, "n_frames", 1) == 1
        and not after.info.get("thumbnails")
    )
    if kind != "GIF":
        kept = io.BytesIO(after.info["icc_profile"])
        assert (
            np.abs(np.array(ImageCms.profileToProfile(image, kept, io.BytesIO(profile)), int) - face).max()
            <= 1
        )


def test_a_face_under_transparent_pixels_is_replaced(face, settings):
    output, covered = through(saved(Image.fromarray(np.dstack([face, face[..., 0] * 0])), "PNG"), settings)
    assert (np.array(opened(output))[..., :3] != face).any(2)[covered].mean() > 0.9


@pytest.mark.parametrize("kind", ["TIFF", "HEIF"])
def test_every_page_is_anonymized(face, settings, kind):
    first, second = Image.fromarray(face), Image.fromarray(face[10:, ::-1])
    after = opened(through(saved(first, kind, save_all=True, append_images=[second]), settings)[0])
    assert after.n_frames == 2
    for index, before in enumerate([first, second]):
        after.seek(index)
        assert np.abs(np.array(after.convert("RGB"), int) - before)[110:220, 100:190].mean() > 5


def test_a_page_with_no_face_withholds_the_file(face, settings):
    content = saved(Image.fromarray(face), "TIFF", save_all=True, append_images=[Image.new("RGB", (99, 99))])
    result = anonymize_photo(read_photo(io.BytesIO(content)), "x", settings)
    assert not result.files and result.why_withheld == "no face was found on page 2"


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "HEIF", "BMP"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_truncated_file_is_refused_in_one_line(face, kind, share):
    content = saved(Image.fromarray(face), kind)
    with pytest.raises(MienError, match=r"^[^\n]*damaged[^\n]*$"):
        read_photo(io.BytesIO(content[: int(share * len(content))]))


@pytest.mark.parametrize("side", [12_300, 100_000])
def test_a_huge_image_is_refused_by_its_header(side):
    small, header = (
        saved(Image.new("L", (1, 1)), "PNG"),
        b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0),
    )
    with pytest.raises(MienError, match="150 megapixels"):
        read_photo(io.BytesIO(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]))
