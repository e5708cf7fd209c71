"""Face detectors behind one call: an RGB picture in, a row for each face out.

A row holds left, top, width and height in pixels, then the score, then x and y of five landmarks
where the detector has them.
"""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from trimodal.features.errors import TrimodalError

Detect = Callable[[NDArray[np.uint8]], NDArray[np.float32]]

# Its own requirements would put OpenCV's desktop build over the headless one.
_INSTALL = "pip install 'trimodal[insightface]' && pip install --no-deps insightface"


def yunet(path: Path, confidence: float) -> Detect:
    """OpenCV's YuNet."""
    try:
        network = cv2.FaceDetectorYN.create(str(path), "", (320, 320), confidence)
    except cv2.error as error:
        raise TrimodalError(f"{path} is not a YuNet model. Get it again.") from error

    def detect(image: NDArray[np.uint8]) -> NDArray[np.float32]:
        network.setInputSize((image.shape[1], image.shape[0]))
        _, faces = network.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        found = np.asarray([] if faces is None else faces, np.float32).reshape(-1, 15)
        return found[:, [0, 1, 2, 3, 14, *range(4, 14)]]

    return detect


def haar(path: Path) -> Detect:
    """Viola and Jones's cascade, which has no landmarks and gives every face a score of 1."""
    cascade = cv2.CascadeClassifier(str(path))

    def detect(image: NDArray[np.uint8]) -> NDArray[np.float32]:
        least = max(min(image.shape[:2]) // 12, 24)
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        boxes = cascade.detectMultiScale(grey, 1.1, 5, minSize=(least, least))
        return np.array(sorted((*box, 1) for box in boxes), np.float32).reshape(-1, 5)

    return detect


def insightface(path: Path, confidence: float, size: int) -> Detect:
    """The detector of an InsightFace model pack, run by the `insightface` package."""
    try:
        from insightface.model_zoo import get_model
    except ImportError as error:
        raise TrimodalError(f"InsightFace is missing: {error}. Run: {_INSTALL}") from error
    network = get_model(str(path), providers=["CPUExecutionProvider"])
    if getattr(network, "taskname", None) != "detection":
        raise TrimodalError(f"{path} is not an InsightFace detector, such as det_10g.onnx")
    side = -(-size // 32) * 32
    network.prepare(-1, input_size=(side, side), det_thresh=confidence)

    def detect(image: NDArray[np.uint8]) -> NDArray[np.float32]:
        boxes, landmarks = network.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        if landmarks is None:
            raise TrimodalError(f"{path} finds no landmarks. Use a detector that does.")
        boxes[:, 2:4] -= boxes[:, :2]
        return np.hstack([boxes, landmarks.reshape(-1, 10)]).astype(np.float32)

    return detect


def whole_frame(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The picture itself, with a score of 0 to say that nothing was detected."""
    return np.array([[0, 0, image.shape[1], image.shape[0], 0]], np.float32)
