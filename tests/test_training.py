import numpy as np
import pytest
import torch

from mien.core.base.errors import MienError
from mien.core.base.runtime import session
from mien.core.faces import geometry, mesh
from mien.core.faces.measures import blendshapes_of
from mien.core.synthesis.face_model import load_face_model
from mien.train.devices import image_tensor
from mien.train.learning.compact import CompactTrainee
from mien.train.learning.loop import train
from mien.train.learning.muon import Muon
from mien.train.learning.pre_training import PreTrainee
from mien.train.learning.strangers import MixedBatches
from mien.train.networks.export import as_onnx
from mien.train.networks.readers import MeshReader

CPU = torch.device("cpu")


def trainee(images):
    torch.manual_seed(0)
    return CompactTrainee((8, 16, 16), CPU, images)


def test_a_resumed_run_ends_like_an_unbroken_one(batches, tmp_path):
    whole, resumed = trainee(8), trainee(8)
    list(train(whole, batches, tmp_path / "whole", 8, 2))
    list(train(trainee(8), batches, tmp_path / "broken", 4, 2))
    assert [seen for seen, _ in train(resumed, batches, tmp_path / "broken", 8, 2)] == [6, 8]
    torch.testing.assert_close(resumed.networks.state_dict(), whole.networks.state_dict())
    assert not torch.equal(whole.average.stem.weight, trainee(8).average.stem.weight)


@pytest.mark.parametrize("shape", [(24, 40), (40, 24)])
def test_muon_steps_as_torchs_does(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.zeros(shape)) for _ in range(2))
    options = {"weight_decay": 0.03, "momentum": 0.85}
    optimizers = (
        Muon([ours], **options),
        torch.optim.Muon([theirs], adjust_lr_fn="match_rms_adamw", **options),
    )
    for gradient in torch.randn(3, *shape):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


def test_a_diverged_run_says_so(batches, tmp_path):
    broken = trainee(8)
    broken.networks["generator"].head.bias.data.fill_(torch.nan)
    with pytest.raises(MienError, match="diverged"):
        list(train(broken, batches, tmp_path / "run", 8, 2))


def test_the_exported_generator_draws_what_torch_does(batches):
    generator, batch = trainee(8).average, batches.draw(1, np.random.default_rng(0))
    generator.head.weight.mul_(10)
    exported = as_onnx(generator, 256)
    expected = generator(image_tensor(batch.canvases, CPU))[0].permute(1, 2, 0)
    [drawn] = session(exported).run(None, {"canvas": batch.canvases[0]})
    assert np.abs(drawn - (expected.numpy() * 127.5 + 127.5).clip(0, 255)).max() < 1.5
    assert b".py" not in exported


def test_torch_reads_a_face_as_litert_does(corpus):
    crop, fitted = corpus.face(0)
    frame = mesh.frame_of(mesh.landmarks_of(fitted))
    expected, from_chip = mesh.fit(crop, *frame)[0], geometry.invert(mesh.to_chip(*frame))
    read, blendshapes = MeshReader()(
        image_tensor(np.array([crop] * 2), CPU), torch.tensor(from_chip).float().expand(2, 2, 3)
    )
    assert np.abs(read[1].numpy() - expected).max() < 0.5
    assert np.abs(blendshapes[1].numpy() - blendshapes_of(expected)).max() < 0.02


def test_each_loss_of_pre_training_teaches_the_generator(corpus):
    model, rng = load_face_model(), np.random.default_rng(0)
    learner = PreTrainee(model, CPU, images=1)
    losses = learner._losses(MixedBatches(corpus, model).draw(1, rng), 0, rng)
    assert losses.keys() == {*learner.weights, "critic"}
    for name in learner.weights:
        [slope] = torch.autograd.grad(
            losses[name], learner.networks["generator"].head.weight, retain_graph=True
        )
        assert slope.abs().sum() > 0, name
