"""Following a person's body and hands from one frame to the next."""

from dataclasses import dataclass, field

import numpy as np

from mien.core.base.arrays import Rgb
from mien.core.faces import bodies, geometry, heads, limbs, windows
from mien.core.faces.bodies import Body
from mien.core.faces.detection import MIN_SCORE, Detection
from mien.core.faces.hands import Hand
from mien.core.faces.landmarks import unread
from mien.core.faces.measures import pose_of
from mien.core.pipeline.tracking.sightings import DetectedFrame, Sighting
from mien.core.synthesis.figure import Figure

# Seconds between two looks. Hands that are known are followed in every frame.
BODY_EVERY, HANDS_SOUGHT_EVERY, BODY_SOUGHT_EVERY, STILL_SOUGHT_EVERY = 0.055, 0.09, 0.5, 0.5
_STIRRED = 0.01  # share of the cells
FACELESS = "hidden or turned away"


@dataclass
class Follower:
    body: Body | None = None
    hands: list[Hand] = field(default_factory=list)
    body_due: float = -np.inf
    hands_sought: float = -np.inf
    cells: Rgb | None = None  # of the frame in which they were

    def figure(self, frame: DetectedFrame, sighting: Sighting, with_body: bool) -> Figure:
        """Its body is None in the frames between two looks."""
        image, seconds, face, fresh = frame.image, frame.seconds, sighting.face.detection, None
        if sighting.problem == FACELESS:
            fresh = self.body
        elif with_body and seconds >= self.body_due:
            fresh = self.body and bodies.body_near(image, self.body)
            fresh = self.body = fresh if fresh and fresh.has(face) else bodies.body_of(image, face)
            self.body_due = seconds + (BODY_EVERY if fresh else BODY_SOUGHT_EVERY)
        if not (self.body or not sighting.problem):
            self.hands = []
        else:
            if search := self._are_hands_due(frame, face):
                self.hands_sought, self.cells = seconds, frame.cells
            self.hands = limbs.hands_of(image, face, self.body, self.hands, search)
        head = heads.rough_head(face, self.body) if sighting.problem else pose_of(sighting.face.mesh)
        return Figure(head, fresh, self.hands)

    def _are_hands_due(self, frame: DetectedFrame, face: Detection) -> bool:
        """Without a body only those before the face count, and none gets there unless the picture changes."""
        waited = frame.seconds - self.hands_sought
        if waited < HANDS_SOUGHT_EVERY:
            return False
        if self.body or self.cells is None or waited >= STILL_SOUGHT_EVERY:
            return True
        changed, place = (
            windows.changed(self.cells, frame.cells, 1),
            geometry.square(face.centre, 1.4 * face.size),
        )
        return bool(windows.under(changed, place, frame.image).mean() > _STIRRED)

    def without_face(self, image: Rgb, last: Sighting) -> Sighting | None:
        """Where the head is, as long as its body can be followed."""
        self.body = self.body and bodies.body_near(image, self.body)
        if not self.body:
            return None
        box = geometry.square(self.body.head[0], last.face.detection.size)
        head = Detection(box, self.body.points[bodies.KEYPOINTS], MIN_SCORE)
        return Sighting(unread(head), FACELESS)
