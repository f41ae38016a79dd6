"""Files as camcorders, phones and archives write them."""

import io
import json
import zipfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import openpyxl
import pillow_heif
import pytest
from PIL import Image, ImageSequence

from mien.core.base.errors import MienError, NotMedia
from mien.core.evaluation.audit.folders import _pairs
from mien.core.evaluation.audit.pictures import pictures_of
from mien.core.faces.landmarks import find_faces
from mien.core.media.clip_writer import ClipWriter
from mien.core.media.read import read_media
from mien.core.workflows.uploads import Upload, review
from tests.footage import SECRET, head, interlaced, read_clip, record, scene, woven, write_clip

FRAMES = [scene((head(), 60 + 2 * i)) for i in range(6)]
FACE, GROUND = np.s_[85:145, 110:170], np.s_[:, 240:]
RECORDERS = {
    "a.MTS": ("mpegts", "libx264", "ac3"),
    "a.m2ts": ("mpegts", "libx264", "aac"),
    "a.m2t": ("mpegts", "mpeg2video", "mp2"),
    "a.mod": ("mpeg", "mpeg1video", "mp2"),
    "a.vob": ("vob", "mpeg2video", "pcm_dvd"),
    "a.wmv": ("asf", "wmv2", "wmav2"),
    "a.asf": ("asf", "libx264", None),
    "a.flv": ("flv", "flv", "aac"),
    "a.mxf": ("mxf", "mpeg2video", None),
    "a.dv": ("dv", "dvvideo", None),
    "a.ogv": ("ogg", "libvpx", "libopus"),
    "a.mjpg": ("mjpeg", "mjpeg", None, "yuvj420p"),
    "a.y4m": ("yuv4mpegpipe", "rawvideo", None),
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def difference(first, second, where):
    return np.abs(first[where].astype(int) - second[where]).mean()


def recorded(name):
    size_wh = (720, 576) if name == "a.dv" else (320, 240)
    frames = [scene((head(), 10 * i), size_wh=size_wh) for i in range(15)]
    return record(Path(name), frames, *RECORDERS[name])


def copied(source, name="copy.mp4", keep_audio=False):
    """Through reading and writing alone, with no face replaced."""
    clip = read_media(source)
    with ClipWriter(Path(name), clip.kind_for(Path(name)), clip, keep_audio) as writer:
        for frame in clip.frames():
            writer.write(writer.prepared(frame.rgb()), frame)
        writer.finish()
    return Path(name)


def sound_of(path):
    """When it starts, how long it lasts, and how loud it is."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    loudness = np.concatenate([frame.to_ndarray().ravel() for frame in frames]).std()
    return frames[0].time, sum(frame.samples / frame.rate for frame in frames), loudness


@pytest.mark.parametrize("name", RECORDERS)
def test_a_recorders_frames_times_and_sound_are_kept(name):
    source = recorded(name)
    before, times = read_clip(source)
    after, new_times = read_clip(copied(source.read_bytes(), keep_audio=True))
    assert len(after) == read_media(source).frame_count == 15 and new_times[0] < 0.1
    assert set(np.diff(new_times)) == {Fraction(1, 25)}
    assert all(difference(old, new, ...) < 2.5 for old, new in zip(before, after, strict=True))
    if RECORDERS[name][2]:
        start, seconds, loudness = sound_of("copy.mp4")
        assert abs(seconds - 0.6) < 0.09 and loudness > 0.25
        assert abs((start - new_times[0]) - (sound_of(source)[0] - times[0])) < 0.03


@pytest.mark.parametrize("name", RECORDERS)
def test_a_truncated_recording_is_refused(name):
    content = recorded(name).read_bytes()
    with pytest.raises(MienError, match=r"truncated|damaged"):
        read_media(content[: len(content) * 2 // 3 + 7])


def test_joined_recordings_follow_each_other_from_zero():
    parts = [
        record(Path("a.ts"), FRAMES, "mpegts", "mpeg2video", "mp2", start=s).read_bytes() for s in (900, 5)
    ]
    times = read_clip(copied(b"".join(parts), keep_audio=True))[1]
    assert len(times) == 12 and times[0] < 0.1 and set(np.diff(times)) == {Fraction(1, 25)}
    with av.open("copy.mp4") as container:
        assert abs(container.streams.audio[0].duration / 48000 - 0.48) < 0.05


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_a_recording_that_starts_between_key_frames_is_read_from_the_next(codec):
    source = record(Path("a.ts"), FRAMES * 3, "mpegts", codec, options={"g": "6", "bf": "0"})
    with av.open(str(source)) as container:
        third = [packet.pos for packet in container.demux()][2]
    clip = read_media(source.read_bytes()[third:])
    assert clip.frame_count == len(list(clip.frames())) == 12


@pytest.mark.parametrize("muxer, codec", [("flv", "flv"), ("asf", "wmv2")])
def test_a_slow_recording_is_not_taken_for_truncated(muxer, codec):
    assert read_media(record(Path("a"), FRAMES, muxer, codec, rate=1)).frame_count == 6


@pytest.mark.parametrize("muxer", ["mpeg", "mpegts"])
def test_sound_that_starts_late_is_kept(muxer):
    source = record(Path("a"), [FRAMES[0][:32, :32].copy()] * 500, muxer, "mpeg2video", "mp2", silent=400)
    start, seconds, _ = sound_of(copied(source, keep_audio=True))
    assert abs(start - 16) < 0.1 and abs(seconds - 4) < 0.1


def test_an_avis_raw_sound_goes_into_an_mp4():
    source = record(Path("a.avi"), FRAMES, "avi", "mpeg4", "pcm_s16le")
    assert sound_of(copied(source, keep_audio=True))[2] > 0.25


def test_the_shape_of_a_camcorders_pixels_is_kept():
    source = record(Path("a.mpg"), FRAMES, "mpeg", "mpeg2video", sample_aspect_ratio=Fraction(4, 3))
    assert read_media(copied(source)).pixel_aspect == Fraction(4, 3)


def test_unfit_formats_become_mp4_under_names_of_their_own(mien):
    record(Path("in/a.mts"), FRAMES, "mpegts", "libx264")
    record(Path("in/a.dat"), FRAMES, "asf", "wmv2")
    for name in ("a.mp4", "a.mts.mp4"):
        write_clip(Path("in", name), FRAMES[:3])
    made = {"a.dat": "a.dat.mp4", "a.mp4": "a.mp4", "a.mts": "a.mts.mp4.mp4", "a.mts.mp4": "a.mts.mp4"}

    def paired():
        return {
            name: path.name for name, pair in _pairs(Path("in"), Path("out")).items() for path in pair.outputs
        }

    assert mien("anonymize", "in", "-o", "out")[0] == 0 and paired() == made
    after = read_clip("out/a.mts.mp4.mp4")[0]
    assert len(after) == 6 and difference(after[0], FRAMES[0], GROUND) < 2.5 < difference(
        after[0], FRAMES[0], FACE
    )
    assert "4 skipped" in mien("anonymize", "in", "-o", "out")[1]

    assert mien("anonymize", "in", "-o", "out", "--cover", "portrait")[0] == 0
    portraits = {name: f"{output.removesuffix('.mp4')}_1.mp4" for name, output in made.items()}
    assert paired() == portraits and len(list(Path("out").iterdir())) == 4
    for out, why in [("b.mts", "does not write .mts"), ("in", "is an input")]:
        status, printed = mien("anonymize", "in/a.mts", "-o", out)
        assert status == 2 and why in printed


def test_the_audit_pairs_another_tools_mp4_with_its_recording():
    Path("out").mkdir()
    for name in ("in/a.wmv", "in/b.wmv", "in/b.mov", "out/a_anonymized.mp4", "out/b.mp4"):
        Path(name).touch()
    paired = {name: len(pair.outputs) for name, pair in _pairs(Path("in"), Path("out")).items()}
    assert paired == {"a.wmv": 1, "b.mov": 1, "b.wmv": 0}


def test_an_upload_comes_back_as_an_mp4(settings):
    result = review(Upload("a.wmv", record(Path("a"), FRAMES, "asf", "wmv2").read_bytes()), settings)
    assert list(result.files) == ["a.wmv.mp4"] and result.files["a.wmv.mp4"][4:8] == b"ftyp"


@pytest.mark.parametrize("suffix", [".mpg", ".ts", ".dv", ".h264", ".m4v", ".mjpg", ".txt", ".nfo", ".m3u8"])
def test_text_noise_and_playlists_are_no_video_under_any_name(suffix):
    real = record(Path("real.ts").absolute(), FRAMES, "mpegts", "libx264")
    playlists = [
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{real}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile real.ts\n",
    ]
    noise = [np.random.default_rng(seed).bytes(300_000) for seed in range(5)]
    for content in [*map(str.encode, playlists), b"Session notes\n" * 9000, *noise]:
        (path := Path(f"a{suffix}")).write_bytes(content)
        with pytest.raises(NotMedia):
            read_media(path)


def test_only_what_holds_no_pictures_is_ignored(mien):
    photo = Image.fromarray(FRAMES[0])
    photo.save("in/scan.pdf")
    photo.save("in/negative", "TIFF", tiffinfo={50706: b"\1\4\0\0"})
    photo.save("in/print.tga")
    with zipfile.ZipFile("in/backup.zip", "w") as archive:
        archive.write(record(Path("a.mpg"), FRAMES, "mpeg", "mpeg1video"))
    Path("in/empty.wmv").touch()
    failing = {path.name for path in Path("in").iterdir()}

    Path("in/code.ts").write_text("export const a = 1;\n")
    Path("in/labels.csv").write_text("file,person\n", encoding="utf-16")
    Path("in/00000.CPI").write_bytes(b"HDMV0100" + bytes(99))
    openpyxl.Workbook().save("in/labels.xlsx")
    for name, codec in [("voice.wav", "pcm_s16le"), ("voice.m4a", "aac")]:
        with av.open(f"in/{name}", "w") as container:
            stream = container.add_stream(codec, 16000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 4000), np.int16), "s16", "mono")
            silence.sample_rate = 16000
            container.mux(stream.encode(silence) + stream.encode())
    photo.save("in/a.png")
    status, printed = mien("anonymize", "in", "-o", "out", "--report", "report.json")
    files = json.loads(Path("report.json").read_text())["files"]
    assert status == 1 and {Path(f["input"]).name for f in files if f["status"] == "failed"} == failing
    assert all(word in printed for word in ("6 ignored", "it is a PDF", "an archive", "raw file"))


def test_interlaced_video_comes_out_whole_and_with_no_field_of_the_face(mien):
    moments = [scene((head(), 20 + 12 * i)) for i in range(12)]
    source = interlaced(Path("a.ts"), list(map(woven, moments[::2], moments[1::2], strict=False)))
    assert mien("anonymize", source, "-o", "b.mp4")[0] == 0

    def combing(frame):
        return np.abs(np.diff(frame.astype(int), 2, axis=0)).mean()

    before, after = read_clip(source)[0], read_clip("b.mp4")[0]
    for index, (old, new) in enumerate(zip(before, after, strict=True)):
        assert combing(new) < 1.2 * combing(moments[0]) < combing(old) / 2
        for field in (0, 1):
            left = 70 + 12 * (2 * index + field)
            assert (
                difference(new, moments[2 * index + field], np.s_[86 + field : 146 : 2, left : left + 60]) > 5
            )


def test_a_face_in_one_field_alone_does_not_come_out_and_the_audit_sees_it():
    source = interlaced(Path("a.ts"), [woven(scene(), FRAMES[0])] * 4)
    for frame in read_clip(copied(source))[0]:
        assert difference(frame, scene(), FACE) < 3
    assert any(map(find_faces, next(pictures_of(source).each).layers()))


def light_of(rgb):
    return np.where(rgb <= 10, rgb / 255 / 12.92, ((rgb / 255 + 0.055) / 1.055) ** 2.4)


def in_hdr(rgb, transfer):
    """As codes from 0 to 1, with white at 203 nits."""
    nits = 203 * light_of(rgb) @ [[0.6274, 0.0691, 0.0164], [0.3293, 0.9195, 0.088], [0.0433, 0.0114, 0.8956]]
    if transfer == 16:
        power = (nits / 10_000) ** (2610 / 16384)
        return ((107 / 128 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    light = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000 + 1e-9)[..., None] ** (-1 / 6)
    upper = 0.17883277 * np.log((12 * light - 0.28466892).clip(1e-6)) + 0.55991073
    return np.where(light < 1 / 12, np.sqrt(3 * light), upper)


COLOURS = np.array([[[200, 60, 50], [40, 160, 80], [190, 140, 115], [60, 60, 60]]], np.uint8)
CHART = COLOURS.repeat(64, 0).repeat(64, 1)


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_video_comes_out_as_it_looked_and_tagged_as_what_it_is(transfer):
    frames = [np.rint(in_hdr(CHART, transfer) * 65535).astype(np.uint16)] * 2
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    source = record(Path("a.mov"), frames, "mov", "libx264", pixels="yuv420p10le", **tags)
    with av.open(str(copied(source))) as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (1, 1, 13)
    assert np.abs(frame.to_ndarray(format="rgb24")[32, 32::64] - COLOURS.astype(int)).max() <= 5


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
@pytest.mark.parametrize("codes", [(12, 13), (9, 16), (9, 18), (1, 13)])
def test_colours_named_by_nclx_are_kept(mien, kind, codes):
    p3 = light_of(CHART) @ [[0.8225, 0.0332, 0.0171], [0.1775, 0.9668, 0.0724], [0, 0, 0.9105]]
    stored = {1: CHART / 255, 9: in_hdr(CHART, codes[1]), 12: 1.055 * p3 ** (1 / 2.4) - 0.055}[codes[0]]
    Image.fromarray(np.rint(stored * 255).astype(np.uint8)).save(file := io.BytesIO(), kind, quality=95)
    content = file.getvalue().replace(b"nclx\0\1\0\x0d", b"nclx" + bytes([0, codes[0], 0, codes[1]]))
    Path("a").write_bytes(content)
    assert mien("anonymize", "a", "-o", "out", "--keep-faceless")[0] == 0
    assert b"nclx\0\1\0\x0d" in Path("out/a").read_bytes()
    assert np.abs(np.array(Image.open("out/a"))[32, 32::64] - COLOURS.astype(int)).mean() < 5


def test_a_ten_bit_heic_is_converted_from_all_its_bits():
    samples = np.rint(in_hdr(CHART, 16) * 65535).astype(np.uint16)
    tags = {"color_primaries": 9, "transfer_characteristics": 16, "matrix_coefficients": 9}
    pillow_heif.encode("RGB;16", (256, 64), samples.tobytes(), file := io.BytesIO(), quality=95, **tags)
    assert np.abs(read_media(file.getvalue()).pages[0].rgb[32, 32::64] - COLOURS.astype(int)).max() <= 4


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_an_animation_is_a_clip_with_one_stand_in(mien, name, settings):
    first, *rest = map(Image.fromarray, FRAMES[:4])
    delays, exif = [40, 300, 70, 500], Image.Exif()
    exif[0x013B] = SECRET
    first.save(name, save_all=True, append_images=rest, duration=delays, loop=3, lossless=True, exif=exif)
    status, printed = mien("anonymize", name, "-o", "out")
    assert status == 0 and "video frames: 4 redrawn" in printed
    image = Image.open(Path("out", name))
    shown = [
        (np.array(frame.convert("RGB")), frame.info["duration"]) for frame in ImageSequence.Iterator(image)
    ]
    assert image.format == Image.open(name).format and image.info["loop"] == 3
    assert [delay for _, delay in shown] == delays and SECRET.encode() not in Path("out", name).read_bytes()
    for index, (frame, _) in enumerate(shown):
        assert difference(frame, FRAMES[index], GROUND) == 0 and difference(frame, FRAMES[index], FACE) > 5
        assert difference(np.roll(frame, -2 * index, 1), shown[0][0], FACE) < 4

    content = Path(name).read_bytes()
    assert len(read_clip_of(review(Upload(name, content), settings).clip.players[0])) == 4
    with pytest.raises(MienError, match="damaged"):
        read_media(content[: len(content) * 2 // 3])


def read_clip_of(content):
    Path("played.mp4").write_bytes(content)
    return read_clip("played.mp4")[0]


def test_an_animations_poster_is_no_frame_and_the_audit_knows_of_it():
    poster, *frames = map(Image.fromarray, FRAMES[:3])
    poster.save("a.png", save_all=True, append_images=frames, default_image=True)
    pictures = pictures_of(Path("a.png"))
    assert pictures.count == 2 and pictures.has_unread
