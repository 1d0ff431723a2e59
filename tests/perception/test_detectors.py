import numpy as np
import onnx
import pytest

from leade_ray.errors import InputError
from leade_ray.perception.detectors.ground import heights_above_ground
from leade_ray.perception.detectors.loading import detector_spec
from leade_ray.perception.detectors.network import LAYERS, fresh_weights
from leade_ray.perception.detectors.training import add_gradient, example_of
from leade_ray.perception.files.folders import open_folder
from leade_ray.perception.frames import moved_cloud
from leade_ray.perception.overlap import bev_iou, points_inside
from leade_ray.perception.rendering.source import Rendered

BEACONS = np.float32([[10, 5, 0, 1], [20, -3, 0, 0.95], [7, 7, 0, 0.1]])
GRAPH = """
    <ir_version: 9, opset_import: ["" : 18]>
    beacons (float[{points}, 4] points) => ({outputs})
    <int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] three = {{3}}, int64 last = {{3}}, float bright = {{0.9}},
     float[3, 7] place = {{1,0,0,0,0,0,0, 0,1,0,0,0,0,0, 0,0,1,0,0,0,0}}, float[7] size = {{0,0,0,2,2,1.5,0}}>
    {{
        intensity = Gather <axis = 1> (points, last)
        is_bright = Greater(intensity, bright)
        chosen = Compress <axis = 0> (points, is_bright)
        spots = Slice(chosen, zero, three, one)
        centres = MatMul(spots, place)
        boxes = Add(centres, size)
        scores = Gather <axis = 1> (chosen, last)
        ones = Ceil(scores)
        classes = Cast <to = 7> (ones)
        a = Unsqueeze(scores, one)
        b = Unsqueeze(ones, one)
        rows = Concat <axis = 1> (boxes, a, b)
    }}
"""


def onnx_file(folder, outputs="float[K, 7] boxes, float[K] scores, int64[K] classes", points="N"):
    onnx.save(onnx.parser.parse_model(GRAPH.format(points=points, outputs=outputs)), folder / "model.onnx")
    return str(folder / "model.onnx")


def built(name, **options):
    return detector_spec(name, options).build()


def test_the_geometric_detector_finds_kittis_near_cars_and_its_pedestrian(real):
    frames, detector = open_folder(real / "kitti", None), built("geometric")
    # Frame 000008's cars within 25 m that are wholly in the image, and frame 000000's one label.
    for index, wanted, name in ((3, [1, 3, 5], "car"), (0, [0], "pedestrian")):
        frame = frames.frame(index)
        found = detector.detect(frame.points)
        found = found[(found.scores >= 0.3) & (found.names == name)]
        assert (bev_iou(frame.labels.boxes[wanted], found.boxes).max(axis=1) >= 0.5).all()


@pytest.mark.parametrize("name, least", [("geometric", 0.6), ("bev", 0.85)])
def test_built_in_detectors_find_near_rendered_cars(campaign, name, least):
    frames, detector, ious = Rendered(campaign, 16, [], True), built(name), []
    for frame in map(frames.frame, range(16)):
        is_plain = (frame.labels.names == "car") & (points_inside(frame.labels.boxes, frame.points) > 150)
        ious += (
            bev_iou(frame.labels.boxes[is_plain], detector.detect(frame.points).boxes).max(axis=1, initial=0).tolist()
        )
    assert len(ious) > 15 and np.mean(np.array(ious) >= 0.5) >= least


@pytest.mark.parametrize("name", ["geometric", "bev"])
@pytest.mark.parametrize("points", [np.empty((0, 4)), BEACONS, BEACONS * [400, 200, 1, 1]])
def test_built_in_detectors_see_no_car_in_next_to_nothing(name, points):
    assert "car" not in built(name).detect(np.float32(points)).names


def test_the_ground_is_found_under_a_high_tilted_sensor():
    x, y = np.random.default_rng(0).uniform(-50, 50, (2, 30_000))
    truth = np.where((abs(x - 10) < 4) & (abs(y) < 3), 1.5, 0)  # a roof that hides the road under it
    points = np.float32([x, y, truth - 4 + 0.04 * x - 0.02 * y, x * 0]).T.copy()
    assert np.abs(heights_above_ground(points) - truth).max() < 0.2


def test_gradients_through_fusion_agree_with_finite_differences(campaign):
    frames = Rendered(campaign, 4, [], True)
    example = example_of(frames.frame(3), [moved_cloud(*partner) for partner in frames.partners(3)])
    assert len(example.views) > 1 and len(example.boxes)
    weights = fresh_weights(np.random.default_rng(0))

    def loss_and_gradient(at):
        totals = {name: np.zeros_like(values) for name, values in at.items()}
        return add_gradient(at, example, np.random.default_rng(0), totals), totals

    gradient = loss_and_gradient(weights)[1]
    for layer in LAYERS:
        slope = np.linalg.norm(gradient[layer.name])
        step = 1e-3 * gradient[layer.name] / slope
        up, down = (loss_and_gradient(weights | {layer.name: weights[layer.name] + sign * step})[0] for sign in (1, -1))
        assert (up - down) / 2e-3 == pytest.approx(slope, rel=0.02)


@pytest.mark.parametrize("outputs", ["float[K, 7] boxes, float[K] scores, int64[K] classes", "float[K, 9] rows"])
def test_an_onnx_model_is_a_detector(tmp_path, outputs):
    found = built(onnx_file(tmp_path, outputs), classes="Van,Bus", first_class=1).detect(BEACONS)
    assert found.boxes.tolist() == [[10, 5, 0, 2, 2, 1.5, 0], [20, -3, 0, 2, 2, 1.5, 0]]
    assert found.names.tolist() == ["van", "van"] and found.scores == pytest.approx([1, 0.95])


def test_an_unsuitable_model_is_refused_with_the_cause(tmp_path):
    with pytest.raises(InputError, match="for any N"):
        built(onnx_file(tmp_path, points=100))
    with pytest.raises(InputError, match="it gave class 1"):
        built(onnx_file(tmp_path), classes=["car"]).detect(BEACONS)
    with pytest.raises(InputError, match="K x 9"):
        built(onnx_file(tmp_path, "float[K, 7] boxes")).detect(BEACONS)
    for name, cause in (("model.onnx", "cannot be loaded"), ("model.npz", "not a model")):
        (tmp_path / name).write_text("nonsense")
        with pytest.raises(InputError, match=f"{name}: {cause}"):
            built(str(tmp_path / name))
