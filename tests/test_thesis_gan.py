import numpy as np
import pytest
import torch

from mien.core.faces.landmarks import find_faces
from mien.core.methods.deep_privacy import DeepPrivacy
from mien.train.devices import image_tensor
from mien.train.learning.holes import HoleBatches
from mien.train.learning.loop import train
from mien.train.learning.thesis import Design, ThesisTrainee
from mien.train.networks.deep_privacy import Critic, UNet, with_pose

CPU, ALL = torch.device("cpu"), np.ones(68)


def test_the_generator_has_deep_privacys_parameter_count():
    with torch.device("meta"):
        counts = [sum(p.numel() for p in UNet(keypoints).parameters()) for keypoints in (7, 68)]
        assert Critic(7).from_rgb[0].weight.shape[:2] == (720, 6)
    assert round(counts[0] / 1e6, 1) == 46.9 and counts[1] > counts[0]


@pytest.mark.parametrize("side", [4, 32])
def test_each_keypoint_is_a_single_mark_at_every_size(side):
    pose = torch.tensor([[[0.3, 0.8, 1.0], [0.5, 0.5, 0.0]]])
    maps = with_pose(pose, torch.zeros(1, 0, side, side))[0]
    assert maps[0, int(0.8 * side), int(0.3 * side)] == maps.sum() == 1


def test_growth_alternates_fades_and_stable_phases():
    trainee = ThesisTrainee(Design((8,) * 4), CPU, 500, grown=False)
    assert [trainee.stage(seen) for seen in (0, 150, 250, 325, 499)] == [
        (1, 1),
        (2, 0.5),
        (2, 1),
        (3, 0.25),
        (3, 1),
    ]


@pytest.mark.slow
def test_a_narrow_one_learns_and_exports(corpus, face):
    torch.manual_seed(0)
    trainee, batch = (
        ThesisTrainee(Design((24, 24, 24)), CPU, 2400, grown=False),
        HoleBatches(corpus, ALL).draw(8, np.random.default_rng(0)),
    )

    def error():
        return (trainee.draw(batch) - image_tensor(batch.targets, CPU)).abs().mean()

    before = error()
    batches = type("Fixed", (), {"draw": lambda *_: batch})()
    list(train(trainee, batches, None, 2400, 8))
    assert error() < 0.6 * before

    [found], anonymizer = find_faces(face), DeepPrivacy(trainee.export(192), ALL)
    other = face.copy()
    other[140:200, 115:175] = 0
    first, second = (
        anonymizer.replace(x, found, np.random.default_rng(0), True).pixels for x in (face, other)
    )
    assert np.array_equal(first, second) and first.std() > 5
