"""Where to get face sets. London's is open, and is fetched on request."""

import io
import tempfile
import zipfile
from pathlib import Path

from core.datasets.dataset import Dataset, Options
from core.datasets.store import import_dataset
from core.errors import MienError
from core.pools import Progress, quietly
from core.shelves import DATASETS

LONDON_URL = "https://github.com/debruine/webmorphR.stim/archive/fa8b78fda2d659bb74ce62fcd99c4407551d2a77.zip"
LONDON_CREDIT = "Face Research Lab London Set, DeBruine and Jones 2017, CC BY 4.0"
GATED = {
    "JAFFE": "https://zenodo.org/records/3451524",
    "KDEF": "https://kdef.se",
    "CK+": "https://www.jeffcohn.net/resources",
    "Yale": "http://cvc.cs.yale.edu/cvc/projects/yalefaces/yalefaces.html",
}
_CHUNK = 2**20
_WANTED = ("/inst/neutral_front/", "/inst/smiling_front/")


def download_london(progress: Progress = quietly) -> Dataset:
    import requests

    DATASETS.check_free("London")
    with tempfile.TemporaryFile() as download, zipfile.ZipFile(fronts := io.BytesIO(), "w") as wanted:
        try:
            with requests.get(LONDON_URL, stream=True, timeout=30) as response:
                response.raise_for_status()
                chunks = int(response.headers.get("Content-Length", 0)) // _CHUNK
                for chunk in progress(response.iter_content(_CHUNK), chunks, "Downloading, in MiB"):
                    download.write(chunk)
            with zipfile.ZipFile(download) as everything:
                for name in everything.namelist():
                    if any(folder in name for folder in _WANTED) and name.endswith(".jpg"):
                        wanted.writestr("/".join(Path(name).parts[-2:]), everything.read(name))
        except (requests.RequestException, zipfile.BadZipFile) as error:
            raise MienError(
                f"The London set could not be fetched from {LONDON_URL} ({type(error).__name__})."
            ) from None
    return import_dataset(fronts, "London", Options(), progress)
