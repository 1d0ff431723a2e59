"""JUnit XML, as continuous integration reads it."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from lxml import etree

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class Problem(NamedTuple):
    element: Literal["failure", "error", "skipped"]
    type: str
    message: str
    text: str = ""


class JunitCase(NamedTuple):
    group: str
    name: str
    problem: Problem | None
    output: str


def junit_xml(name: str, cases: Sequence[JunitCase]) -> bytes:
    elements = [case.problem.element for case in cases if case.problem]
    totals = {"name": name, "tests": str(len(cases))}
    totals |= {"failures": str(elements.count("failure")), "errors": str(elements.count("error"))}
    root = etree.Element("testsuites", totals)
    suite = etree.SubElement(root, "testsuite", totals, skipped=str(elements.count("skipped")))
    for case in cases:
        test = etree.SubElement(suite, "testcase", classname=_text(case.group), name=_text(case.name))
        if problem := case.problem:
            shown = etree.SubElement(test, problem.element, type=_text(problem.type), message=_text(problem.message))
            shown.text = _text(problem.text)
        etree.SubElement(test, "system-out").text = _text(case.output)
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True)


def _text(words: str) -> str:
    return _NOT_XML.sub("\ufffd", words)
