"""What a text says, before it is put in the requirement's terms."""

from dataclasses import dataclass, field

from leade_ray.formats.language.tokens import Token

Span = tuple[float, float]


@dataclass(eq=False)
class Act:
    name: str
    token: Token
    toward: set[str] = field(default_factory=set)  # where it leads, in the lexicon's `at` values
    target: "Party | None" = None


@dataclass(eq=False)
class Party:
    """The ego or a participant."""

    type: str
    token: Token
    label: str = ""
    acts: list[Act] = field(default_factory=list)
    origin: set[str] = field(default_factory=set)  # where it is said to start
    seen: set[str] = field(default_factory=set)  # where it is said to act: weaker evidence of where it starts
    anchor: "Party | None" = None  # another participant that it is placed by
    beside_anchor: set[str] = field(default_factory=set)
    amounts: dict[str, tuple[Span, Token]] = field(default_factory=dict)
    pace: Token | None = None

    def does(self, *names: str) -> bool:
        return any(act.name in names for act in self.acts)


@dataclass
class Story:
    text: str
    ego: Party = field(default_factory=lambda: Party("ego", Token("ego", "", 0, 0)))
    parties: list[Party] = field(default_factory=list)
    setting: dict[str, str] = field(default_factory=dict)  # road, control, weather, time
    criteria: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    mentions_ego: bool = False
    _unread: set[tuple[int, int]] = field(default_factory=set)

    def words(self, token: Token) -> str:
        return self.text[token.start : token.end]

    def skip(self, *tokens: Token) -> None:
        """Records words that could not be used."""
        self._unread.update((token.start, token.end) for token in tokens if token.end > token.start)

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def unread(self) -> list[str]:
        """The skipped words in order, with neighbours joined into phrases."""
        spans: list[list[int]] = []
        for start, end in sorted(self._unread):
            if spans and not self.text[spans[-1][1] : start].strip(" -_"):
                spans[-1][1] = max(end, spans[-1][1])
            else:
                spans.append([start, end])
        return list(dict.fromkeys(self.text[start:end] for start, end in spans))
