import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from leade_ray.errors import InputError
from leade_ray.roads import plot
from leade_ray.roads.model import Lane, Place, RoadKind, RoadNetwork, StopLine


@pytest.fixture
def network():
    lanes = {
        name: Lane(name, np.array([[0.0, y_m], [40.0, y_m]]), np.full(2, 4.0), 10.0)
        for name, y_m in (("near", 0.0), ("far", 500.0))
    }
    places = [Place("p", RoadKind.MERGE, (40.0, 0.0), [], [])]
    return RoadNetwork("$a_{$", "", lanes, [StopLine("s", "stop_sign", "near", 12.0)], [], [], places, [], False)


def test_things_are_drawn_where_they_are(network):
    canvas = FigureCanvasAgg(Figure())
    axes = canvas.figure.add_subplot()
    plot.draw_network(axes, network, (0, -10, 40, 10))
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]

    def color_at(*point):
        column, row = axes.transData.transform(point).astype(int)
        return to_hex(pixels[row, column] / 255)

    assert color_at(10, 1.7) == plot.ROAD
    assert color_at(10, 2.4) == "#ffffff"
    assert color_at(12, 1) == plot.STOP_LINES["stop_sign"][1]
    assert len(axes.collections[0].get_paths()) == 1  # the far lane is not drawn
    tail, tip, _ = axes.collections[2].get_segments()[0]
    assert tip[0] > tail[0]


def test_the_suffix_chooses_the_format(network, tmp_path):
    plot.plot_map(network, tmp_path / "map.PNG")
    plot.plot_map(network, tmp_path / "map.svg")
    assert (tmp_path / "map.PNG").read_bytes().startswith(b"\x89PNG")
    assert "Merge (1)" in (tmp_path / "map.svg").read_text()


@pytest.mark.parametrize(("name", "cause"), [("map.doc", "must end in"), ("absent/map.svg", "cannot write")])
def test_a_bad_name_is_explained(network, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        plot.plot_map(network, tmp_path / name)
