"""Cuts English or Chinese text into tagged tokens. Nothing is lost: a word outside the lexicon is `unknown`."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from leade_ray.formats.language.lexicon import CHINESE, ENGLISH, HAN, load_lexicon
from leade_ray.formats.language.quantities import HAN_NUMBER, NUMBER_WORDS, QUANTITY, Quantity, number, quantity

_ATOM = re.compile(
    rf"(?P<quantity>(?<![a-z0-9])(?=\S){QUANTITY})"
    rf"|(?P<count>(?<![第另中前后])(?:{HAN_NUMBER}|[0-9]{{1,3}}\s?)[辆名个台位部])"
    rf"|[a-z]+(?=n't)|n't|'s\b|[0-9](?:st|nd|rd)\b|[0-9]+(?:\.[0-9]+)?|[{HAN}]|[^\W\d_{HAN}]+|[-=]>|[<>]=|(?<=\s)-(?=\s)"
    r"|(?!(?:(?<=\bmin)(?<![0-9] min)|(?<=\bmax)(?<![hsm] max)|(?<=\bapprox))\.)"  # no sentence ends in `min. distance`
    r"[^\s\-_'\"“”‘‐‑*`「」]",
    re.IGNORECASE,
)
_HAS_HAN = re.compile(f"[{HAN}]")
_PUNCTUATION = (
    dict.fromkeys(".;!?。", "stop") | dict.fromkeys(",、-–—|", "comma") | dict.fromkeys("()[]【】:=@~", "aside")
)
# The traditional forms of characters in the lexicon.
_SIMPLIFIED = str.maketrans(
    "車輛轉對機彎駛貨煞剎測試動無駕統們轎麵務網約標會擾參與礙環輕廂掛攪灑掃電騎兩輪單腳兒學員錐紙塊遺拋體馬圍擋異護"
    "欄樹區導領後鄰來該這個還幾數隊現設擺著為應當須過準則條預結許進開運達趕復啟臨隨線徑橫衝竄闖頭縱順匯併並離調變換"
    "擠強搶別減點穩驟靜違錨態駐壞佔據壓雙黃緊馳繞經發檢識顯讓禮響觸燈紅綠號從於處給側邊間緣輔幹島內裡長筆國盤誌陽陰"
    "雲陣細濕霧濃團積風晝曉時遲緩漸鄉遠較見擁橋繼續終將剛勻恆備計劃圖執實維證確帶狀類場驗況氣視鐘稱編優級註構",
    "车辆转对机弯驶货刹刹测试动无驾统们轿面务网约标会扰参与碍环轻厢挂搅洒扫电骑两轮单脚儿学员锥纸块遗抛体马围挡异护"
    "栏树区导领后邻来该这个还几数队现设摆着为应当须过准则条预结许进开运达赶复启临随线径横冲窜闯头纵顺汇并并离调变换"
    "挤强抢别减点稳骤静违锚态驻坏占据压双黄紧驰绕经发检识显让礼响触灯红绿号从于处给侧边间缘辅干岛内里长笔国盘志阳阴"
    "云阵细湿雾浓团积风昼晓时迟缓渐乡远较见拥桥继续终将刚匀恒备计划图执实维证确带状类场验况气视钟称编优级注构",
)
_PLURALS = frozenset({"men", "women", "children", "schoolchildren", "people"})


@dataclass(slots=True)
class Token:
    kind: str
    value: str
    start: int  # in the normalised text
    end: int
    form: str = ""  # an English ending: "ing", "ed" or "s"
    quantity: Quantity | None = None


def normalise(text: str) -> str:
    """Full-width letters and superscripts become plain, Chinese simplified, and white space single spaces."""
    plain = unicodedata.normalize("NFKC", text.replace("´", "'")).replace("’", "'").translate(_SIMPLIFIED)
    return " ".join(re.sub("[\u200b-\u200d\ufeff\xad]", "", plain).split())


def is_chinese(text: str) -> bool:
    return bool(_HAS_HAN.search(text))


def tokenise(text: str, *further_lexicons: Path) -> list[Token]:
    """`text` is normalised already. A phrase with several tags gives one token for each."""
    lexicon = load_lexicon(ENGLISH, *([CHINESE] if is_chinese(text) else []), *further_lexicons)
    atoms = list(_ATOM.finditer(text))
    words = [atom[0].lower() for atom in atoms]
    spellings: list[tuple[str, ...]] = [
        (f"{word}!", word, lexicon.base_form(word)) if word.isascii() else (word,) for word in words
    ]
    tokens: list[Token] = []
    index = 0
    while index < len(atoms):
        end, tags = lexicon.longest(spellings, index)
        start, stop = atoms[index].start(), atoms[end - 1].end()
        if _is_label(atoms[index][0], tokens, text[stop : stop + 1]) and end == index + 1:
            tokens.append(Token("label", words[index], start, stop))
        elif tags:
            form = _form(spellings[end - 1 if tags[-1][0] == "type" else index : end])
            tokens += [Token(kind, value, start, stop, form) for kind, value in tags]
        else:
            tokens.append(_outside_lexicon(atoms[index], words[index]))
        index = end
    return tokens


def _is_label(word: str, before: list[Token], next_character: str) -> bool:
    """The A of `car A`, or the 2 of `NPC2`."""
    is_mark = len(word) == 1 and word.isascii() and (word.isdigit() or word in "ABCDEF")
    return is_mark and bool(before) and before[-1].kind == "type" and next_character != "-"


def _form(spellings: list[tuple[str, ...]]) -> str:
    for spelling in spellings:
        if len(spelling) > 1:
            _, word, base = spelling
            if word.endswith("ing"):
                return "ing"
            if word.endswith(("ed", "taken", "hidden")) and word not in ("speed", "proceed", "moped", "ped"):
                return "ed"
            if word in _PLURALS or (word.endswith("s") and base != word):
                return "s"
    return ""


def _outside_lexicon(atom: re.Match[str], word: str) -> Token:
    if atom["quantity"]:
        return Token("quantity", "", *atom.span(), quantity=quantity(atom))
    if atom["count"]:
        return Token("count", str(int(number(word[:-1].strip()))), *atom.span())
    if word in NUMBER_WORDS or (word.isascii() and word.isdigit() and len(word) < 4):
        return Token("count", str(int(number(word))), *atom.span())
    if word in _PUNCTUATION:
        return Token("join", _PUNCTUATION[word], *atom.span())
    return Token("or" if word == "/" else "unknown", word, *atom.span())
