"""The mesh of a stand-in who wears an expression."""

from functools import cache

import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.models import DEFAULT_MODEL
from mien.core.faces.measures import Pose
from mien.core.faces.mesh import BROWS, EYES, IRISES, LIPS, MOUTH, OVAL, Mesh, fit_near, landmarks_of
from mien.core.synthesis.code import CODE, MESH_CODE, POSE
from mien.core.synthesis.face_model import IDENTITY_SIZE, FaceModel
from mien.core.synthesis.reader import FaceState
from mien.core.synthesis.stand_ins import StandIn
from mien.core.synthesis.surface import spline

CORRECTIONS, STEP = 2, 0.9
WINK = 0.55
_RIGHT_EYE, _LEFT_EYE = (
    [CODE.index(f"eye opening, {side}"), CODE.index(f"eyeBlink{side.title()}")] for side in ("right", "left")
)
_UPPER, _LOWER = np.array(
    [(ring[i], ring[-i]) for ring in (*EYES, MOUTH) for i in range(1, len(ring) // 2)]
).T
_FEATURES = [
    *EYES[0],
    *EYES[1],
    *IRISES[0],
    *IRISES[1],
    *BROWS[0],
    *BROWS[1],
    *LIPS,
    *MOUTH,
    168,
    5,
    2,
    129,
    358,
]


def shaped(
    model: FaceModel, stand_in: StandIn, state: FaceState, pose: Pose, outline: Points | None = None
) -> Mesh:
    """With `outline`, its jaw and temples lie there.

    The stand-in's own features would add to the expression, say a frown from low brows. So its mesh is measured,
    and moved the likeliest way towards the wanted code.
    """
    wanted = _with_wink(state.code[: len(MESH_CODE)]) - stand_in.bias
    form = (
        model.form(stand_in.identity, wanted)
        + stand_in.quirks
        + (state.motion @ model.motions).reshape(-1, 3)
    )
    moves = model.shape_map[1 + IDENTITY_SIZE :][POSE : len(MESH_CODE)]
    for _ in range(CORRECTIONS):
        missing = wanted - model.mesh_code(_within(pose.mesh(form), outline))
        form = form + STEP * (missing[POSE:].clip(-3, 3) @ moves).reshape(-1, 3)
    return _within(pose.mesh(_uncrossed(form)), outline)


def bias_of(model: FaceModel, picture: Rgb, mesh: Mesh) -> Array:
    """What the looks of a face drawn on `mesh` add to its reading, such as heavy brows that pass for a frown."""
    seen = fit_near(picture, landmarks_of(mesh))[0]
    bias = (model.mesh_code(seen) - model.mesh_code(mesh)).clip(-1.5, 1.5)
    return np.asarray(bias * (np.arange(len(bias)) >= POSE))


def by_landmarks(
    model: FaceModel, stand_in: StandIn, state: FaceState, landmarks: Points, weights: Array
) -> tuple[Mesh, FaceState]:
    """The thesis's method: of the expression, only these landmarks are known."""
    average = np.zeros(len(CODE))
    resting = model.usual_pose(average).mesh(model.form(stand_in.identity, average) + stand_in.quirks)
    mesh = _pinned(model, resting, landmarks, weights)
    return mesh, FaceState(model.code_of_mesh(mesh), state.light, state.haze, unseen=state.unseen)


def _pinned(model: FaceModel, mesh: Mesh, landmarks: Points, weights: Array) -> Mesh:
    """The likeliest face near `mesh` that meets the `landmarks` whose weight is above 0.

    A weight of 1 holds a landmark to within a fraction of a pixel; less holds it more loosely.
    """
    known, covariance = np.flatnonzero(np.repeat(weights, 2)), model.landmark_covariance
    slack = np.diag(0.09 / np.repeat(weights, 2)[known] ** 2)
    pull = np.linalg.solve(
        covariance[np.ix_(known, known)] + slack, (landmarks - landmarks_of(mesh)).ravel()[known]
    )
    return np.asarray(mesh + (covariance[:, known] @ pull @ model.landmark_moves).reshape(-1, 3))


def _with_wink(code: Array) -> Array:
    """The landmarker takes both eyes for more alike than they are."""
    apart = code[_RIGHT_EYE] - code[_LEFT_EYE]
    more = WINK * np.clip((np.abs(apart[0]) - 0.45) / 0.4, 0, 1) * apart.clip(-2, 2)
    code = code.copy()
    code[_RIGHT_EYE] += more
    code[_LEFT_EYE] -= more
    return code


def _uncrossed(form: Mesh) -> Mesh:
    """No lid or lip passes through its fellow."""
    depth = (form[_UPPER, 1] - form[_LOWER, 1]).clip(0) / 2
    form[_UPPER, 1] -= depth
    form[_LOWER, 1] += depth
    return form


def _within(mesh: Mesh, outline: Points | None) -> Mesh:
    """Only cheeks, chin and forehead give way."""
    if outline is None:
        return mesh
    return np.c_[mesh[:, :2] + _following() @ (outline - mesh[OVAL, :2]), mesh[:, 2]]


@cache
def _following() -> Array:
    with np.load(DEFAULT_MODEL / "faces.npz") as file:
        reference = file["reference"] / 100
    return spline(reference, reference[OVAL + _FEATURES])[:, : len(OVAL)]
