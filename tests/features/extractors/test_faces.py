from dataclasses import replace

import numpy as np
import pytest

from tests.features.extractors.running import build
from tests.features.media.recordings import grey, write
from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError
from trimodal.features.extractors.crops import crop_faces
from trimodal.features.extractors.tracking import follow
from trimodal.features.media.frames import read_frames


def frames(*boxes):
    """A frame every 0.2 s, with each face as (left, side)."""
    return [
        (0.2 * n, np.array([(x, 0, side, side) for x, side in faces], np.float32).reshape(-1, 4))
        for n, faces in enumerate(boxes)
    ]


def test_one_person_is_followed_past_another_and_across_gaps():
    track = follow(
        frames(
            [(0, 10), (50, 8)],
            [(50, 12), (2, 10)],  # the other is now larger, and found first
            [],
            [(50, 8)],
            [(5, 10)],
            [(9, 10), (90, 30)],
        )
    )
    assert [face[0] for face in track.faces] == [0, 2, 5, 9]
    assert track.times == pytest.approx([0, 0.2, 0.8, 1.0])


def test_a_crop_is_the_square_around_the_box(tmp_path):
    image = grey(0, 160, 100)
    image[20:60, 100:130] = 250
    clip = Clip("a", write(tmp_path / "a.mp4", images=[grey(0, 160, 100), image]))
    faces = Rows(np.float32([[1, 0.2, 0.3, 0.4, 1]]), np.float32([[0.1, 0.2]]))
    [crop] = crop_faces(clip, faces, 44, 300).values
    np.testing.assert_array_equal(crop[..., 0] > 125, image[18:62, 93:137, 0] > 125)


def test_the_whole_frame_honours_side_and_span(video_clip):
    clip = replace(video_clip, side="right", start=0.5, end=0.8)
    rows = build("faces", detector="frame").prepare(clip, None)
    np.testing.assert_allclose(rows.values, [[64 / 96, 0, 64 / 96, 1, 0]] * 2)
    np.testing.assert_allclose(rows.spans, [[0, 0.2], [0.2, 0.3]])


def test_no_face_is_a_result(tmp_path):
    clip = Clip("a", write(tmp_path / "a.mp4", images=[grey(90)] * 3))
    with pytest.raises(EmptyError, match="no face"):
        build("faces", detector="haar").prepare(clip, None)


@pytest.mark.parametrize("detector", ["yunet", "haar"])
def test_real_faces_by_side_and_across_faceless_frames(assets, jackets, tmp_path, detector):
    face = next(read_frames(jackets[0], 1)).image
    height, width = face.shape[:2]
    both = np.hstack([face, face[:, ::-1]])
    clip = Clip("a", write(tmp_path / "a.mp4", images=[both, 0 * both, both], fps=5))
    extractor = build("faces", detector=detector)
    left, right = (extractor.prepare(replace(clip, side=side), None) for side in ("left", "right"))
    assert left.values.shape == (2, len(extractor.columns()))
    np.testing.assert_allclose(right.spans[:, 0], [0, 0.4])
    centres = [rows.values[0, 0] + rows.values[0, 2] / 2 for rows in (left, right)]
    np.testing.assert_allclose(centres, np.array([0.5, 1.5]) * width / height, atol=0.1)
    if detector == "yunet":
        x, y, across, down = right.values[0, :4]
        points = right.values[0, 5:].reshape(5, 2)
        assert ((points > [x, y]) & (points < [x + across, y + down])).all()
    assert np.ptp(extractor.prepare(clip, None).values[:, 0]) < 0.05


def test_insightface_runs_a_made_up_detector_of_its_layout(video_clip, tmp_path, monkeypatch):
    pytest.importorskip("insightface")
    from onnx import TensorProto, helper, numpy_helper, save

    # Scores, then distances to the box's edges, then landmarks, for each of three strides.
    outputs = [
        np.zeros((2 * (128 // s) ** 2, n), np.float32) for n in (1, 4, 10) for s in (8, 16, 32)
    ]
    anchor = 2 * (5 * 16 + 6)  # at x = 48 and y = 40
    outputs[0][anchor], outputs[3][anchor], outputs[6][anchor] = (
        0.9,
        (2, 3, 1, 2),
        np.arange(10) / 8,
    )
    nodes = [
        helper.make_node("Constant", [], [str(n)], value=numpy_helper.from_array(values))
        for n, values in enumerate(outputs)
    ]
    inputs = [helper.make_tensor_value_info("input.1", TensorProto.FLOAT, [1, 3, 128, 128])]
    shapes = [
        helper.make_tensor_value_info(str(n), TensorProto.FLOAT, values.shape)
        for n, values in enumerate(outputs)
    ]
    graph = helper.make_graph(nodes, "detector", inputs, shapes)
    (tmp_path / "insightface/buffalo_l").mkdir(parents=True)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    save(model, tmp_path / "insightface/buffalo_l/det_10g.onnx")
    monkeypatch.setenv("TRIMODAL_ASSETS", str(tmp_path))
    rows = build("faces", detector="insightface", size=128).prepare(video_clip, None)
    expected = np.array([32, 16, 24, 40, 0.9 * 96, *(np.arange(10) + [48, 40] * 5)]) / 96
    np.testing.assert_allclose(rows.values, [expected] * 5, atol=1e-6)


def test_face_motion_tells_turning_from_moving():
    upright = np.array([-0.2, 0.2, 0.05 + 0.2j, -0.15 + 0.4j, 0.15 + 0.4j])
    faces = []
    for step in range(3):
        points = upright * np.exp(0.1j * step) + 0.3 * step
        faces.append([0.3 * step - 0.5, -0.5, 1, 1, 1, *np.c_[points.real, points.imag].ravel()])
    spans = np.float32([[0, 0.5], [0.5, 1], [1, 1.5]])
    extractor = build("face-motion")
    rows = extractor.prepare(Clip("a"), Rows(np.float32(faces), spans))
    expected = dict.fromkeys(extractor.columns(), 0.0) | {
        "x": 0.3,
        "x_speed": 0.6,
        "roll": 0.2,
        "roll_speed": 0.2,
        "yaw": 0.05,
        "eye_distance": 0.4,
        "mouth_width": 0.3,
        "mouth_drop": 0.4,
    }
    np.testing.assert_allclose(rows.values[2], list(expected.values()), atol=1e-6)
    alone = extractor.prepare(Clip("a"), Rows(np.float32(faces)[:1, :5], spans[:1]))
    np.testing.assert_array_equal(alone.values, np.zeros((1, 20)))
