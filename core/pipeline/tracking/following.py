"""Following a person's body and hands from one frame to the next."""

from dataclasses import dataclass, field

import numpy as np

from mien.core.base.arrays import Rgb
from mien.core.faces import bodies, geometry, heads, limbs
from mien.core.faces.bodies import Body
from mien.core.faces.detection import MIN_SCORE, Detection
from mien.core.faces.hands import Hand
from mien.core.faces.landmarks import unread
from mien.core.faces.measures import pose_of
from mien.core.pipeline.tracking.sightings import Sighting
from mien.core.synthesis.figure import Figure

# Seconds between two looks. Hands that are known are followed in every frame.
BODY_EVERY, HANDS_SOUGHT_EVERY, BODY_SOUGHT_EVERY = 0.055, 0.09, 0.5
FACELESS = "hidden or turned away"


@dataclass
class Follower:
    body: Body | None = None
    hands: list[Hand] = field(default_factory=list)
    body_due: float = -np.inf
    hands_due: float = -np.inf

    def figure(self, image: Rgb, seconds: float, sighting: Sighting, with_body: bool) -> Figure:
        """Its body is None in the frames between two looks."""
        face, fresh = sighting.face.detection, None
        if sighting.problem == FACELESS:
            fresh = self.body
        elif with_body and seconds >= self.body_due:
            fresh = self.body and bodies.body_near(image, self.body)
            fresh = self.body = fresh if fresh and fresh.has(face) else bodies.body_of(image, face)
            self.body_due = seconds + (BODY_EVERY if fresh else BODY_SOUGHT_EVERY)
        if not (self.body or not sighting.problem):
            self.hands = []
        else:
            search = seconds >= self.hands_due
            self.hands_due = seconds + HANDS_SOUGHT_EVERY if search else self.hands_due
            self.hands = limbs.hands_of(image, face, self.body, self.hands, search)
        head = heads.rough_head(face, self.body) if sighting.problem else pose_of(sighting.face.mesh)
        return Figure(head, fresh, self.hands)

    def without_face(self, image: Rgb, last: Sighting) -> Sighting | None:
        """Where the head is, as long as its body can be followed."""
        self.body = self.body and bodies.body_near(image, self.body)
        if not self.body:
            return None
        box = geometry.square(self.body.head[0], last.face.detection.size)
        head = Detection(box, self.body.points[bodies.KEYPOINTS], MIN_SCORE)
        return Sighting(unread(head), FACELESS)
