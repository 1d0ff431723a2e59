import pytest

from leade_ray.roads.load import load_map


class Xodr:
    """Writes small OpenDRIVE files."""

    def __init__(self, folder):
        self.path = folder / "small.xodr"

    @staticmethod
    def lane(number, width='a="4"', kind="driving", inside=""):
        return f'<lane id="{number}" type="{kind}"><width sOffset="0" {width}/>{inside}</lane>'

    @classmethod
    def section(cls, s=0, left=None, right=None):
        left, right = cls.lane(1) if left is None else left, cls.lane(-1) if right is None else right
        return f'<laneSection s="{s}"><left>{left}</left><right>{right}</right></laneSection>'

    @classmethod
    def road(cls, name="1", x=0, y=0, hdg=0, length=100, shape="<line/>", sections=None, inside="", attributes=""):
        return (
            f'<road id="{name}" length="{length}" {attributes}><planView>'
            f'<geometry s="0" x="{x}" y="{y}" hdg="{hdg}" length="{length}">{shape}</geometry></planView>'
            f"<lanes>{sections or cls.section()}</lanes>{inside}</road>"
        )

    def load(self, *roads, prolog=""):
        self.path.write_text(f"{prolog}<OpenDRIVE>{''.join(roads)}</OpenDRIVE>")
        return load_map(self.path)


@pytest.fixture(scope="session")
def xodr(tmp_path_factory):
    return Xodr(tmp_path_factory.mktemp("xodr"))
