"""Where to get face sets. London's is open, and is fetched on request."""

import os
import zipfile
from contextlib import ExitStack
from pathlib import Path

from mien.core.base.errors import MienError
from mien.core.base.models import downloaded
from mien.core.base.pools import Progress, quietly
from mien.core.base.shelves import DATASETS
from mien.core.datasets.dataset import Dataset, Options
from mien.core.datasets.store import import_dataset

_LONDON_COMMIT = "fa8b78fda2d659bb74ce62fcd99c4407551d2a77"
LONDON_URL = f"https://github.com/debruine/webmorphR.stim/archive/{_LONDON_COMMIT}.zip"
LONDON_CREDIT = "Face Research Lab London Set, DeBruine and Jones 2017, CC BY 4.0"
GATED = {
    "JAFFE": "https://zenodo.org/records/3451524",
    "KDEF": "https://kdef.se",
    "CK+": "https://www.jeffcohn.net/resources",
    "Yale": "http://cvc.cs.yale.edu/cvc/projects/yalefaces/yalefaces.html",
}
_LONDON_PARTS = ("inst/neutral_front", "inst/smiling_front", "data-raw/london_info.csv")


def download_london(progress: Progress = quietly) -> Dataset:
    import pooch

    DATASETS.check_free("London")
    members = [f"webmorphR.stim-{_LONDON_COMMIT}/{part}" for part in _LONDON_PARTS]
    with ExitStack() as stack:
        try:
            files = stack.enter_context(downloaded(LONDON_URL, pooch.Unzip(members)))
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            raise MienError(
                f"The London set could not be fetched from {LONDON_URL} ({type(error).__name__})."
            ) from None
        return import_dataset(Path(os.path.commonpath(files)), "London", Options(), progress)
