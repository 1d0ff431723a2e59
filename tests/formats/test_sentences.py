import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leade_ray.formats.language.lexicon import CHINESE, ENGLISH, entries
from leade_ray.formats.language.meaning import understand
from leade_ray.formats.language.quantities import whole_quantity
from leade_ray.formats.language.tokens import normalise, tokenise
from leade_ray.scenario.requirement import Requirement

LINES = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.split(" => ") for line in LINES if not line.startswith("#")]
SHORT = {"ego_speed_mps": "v", "speed_mps": "v", "gap_m": "gap", "decel_mps2": "a", "start_s": "t"}


def summary(meaning):
    """The notation of sentences.txt, as one set of words for the ego and one for each participant."""

    def ranges(fields):
        spans = {short: fields[name] for name, short in SHORT.items() if name in fields}
        return {f"{short}={'-'.join(dict.fromkeys(f'{end:.1f}' for end in span))}" for short, span in spans.items()}

    fields = meaning.fields
    head = {fields["road"], fields["ego"], fields.get("control"), *fields["environment"].values(), *ranges(fields)}
    head |= {f"{name.split('_')[1]}={value:.1f}" for name, value in fields.get("criteria", {}).items()}
    head |= {"unread=1"} if meaning.unread else set()
    others = [
        {one["type"], one["position"], ",".join(one["behaviours"]), *ranges(one)} for one in fields["participants"]
    ]
    return [head - {None}, *others]


def test_sentences_mean_what_their_labels_say():
    read = {text: summary(understand(text)) for text, _ in CASES}
    assert read == {text: [set(part.split()) for part in label.split(";")] for text, label in CASES}


def test_letter_case_and_spacing_do_not_count():
    for text, _ in CASES:
        if " A " not in text:
            assert understand(f"  {text.upper().replace(' ', '  ')}").fields == understand(text).fields, text


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("A car ahead brakes in a tunnel", ["tunnel"]),
        ("A kangaroo crosses from the left", ["kangaroo"]),
        ("A car or a truck cuts in from the left", ["or"]),
        ("A car ahead slows to 20 km/h", ["20 km/h"]),
        ("A car ahead brakes for 3 s", ["3 s"]),
        ("A car ahead brakes 30 m before the junction", ["30 m"]),
        ("A car ahead brakes when TTC is 2 s", ["2 s"]),
        ("A car from the left does not yield", ["not yield"]),
        ("A pedestrian ahead changes lane", ["changes lane"]),
        ("The ego turns left at a roundabout at a T-junction", ["T-junction"]),
        ("A car ahead brakes in rain and fog", ["fog"]),
        ("前车在隧道内急刹", ["隧道"]),
    ],
)
def test_what_a_requirement_cannot_say_is_reported(text, unread):
    assert understand(text).unread == unread


@given(st.sampled_from(CASES), st.integers(0, 40))
def test_an_unknown_word_is_never_lost(case, position):
    words = case[0].split()
    words.insert(position, "zorp")
    assert any("zorp" in phrase for phrase in understand(" ".join(words)).unread)


@pytest.mark.parametrize("file", [ENGLISH, CHINESE], ids=["english", "chinese"])
def test_any_word_salad_gives_a_valid_requirement(file, salads=1000):
    by_kind = {}
    for tags, phrase in sorted(entries(file)):
        by_kind.setdefault(tags[0][0], {}).setdefault(tags, []).append(phrase.replace("!", ""))
    kinds = [*by_kind, *["act", "at", "type", "ego", "prep", "join"] * 5]
    rng = random.Random(1)
    for _ in range(salads):
        words = [rng.choice(rng.choice(list(by_kind[rng.choice(kinds)].values()))) for _ in range(rng.randint(1, 16))]
        words += rng.sample([",", ".", "30 m", "2 s", "50 km/h", "6 m/s2", "two", "("], 2)
        rng.shuffle(words)
        Requirement.model_validate({"name": "salad", **understand(" ".join(words)).fields})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("36-72 km/h", ("speed", 10, 20)),
        ("between 36 and 72 KPH", ("speed", 10, 20)),
        ("25 mph", ("speed", 11.176, 11.176)),
        ("时速三十六公里", ("speed", 10, 10)),
        ("-6 m/s²", ("accel", 6, 6)),
        ("20 ± 5 m", ("length", 15, 25)),
        ("twenty-five metres", ("length", 25, 25)),
        ("1,5 s", ("time", 1.5, 1.5)),
        ("1,500 m", ("", 1.5, 1.5)),
    ],
)
def test_quantities(text, expected):
    assert whole_quantity(normalise(text), "") == expected


def test_a_further_lexicon_adds_to_the_shipped_ones(tmp_path):
    (tmp_path / "crashes.txt").write_text("side:front = [front] bumper\n")
    tokens = tokenise("Trucks' front bumpers", tmp_path / "crashes.txt")
    assert [(token.kind, token.value) for token in tokens] == [("type", "truck"), ("side", "front")]
