"""The results of theories as JUnit XML: a suite for each file, and a case for each statement."""

from itertools import groupby
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from modalhpo.base.errors import InputError
from modalhpo.base.text import printable
from modalhpo.checking.results import CheckFacts, StatementFacts
from modalhpo.language.theory import Verdict
from modalhpo.report.checks import explained, headline


def as_junit(report: CheckFacts) -> str:
    """A verdict against expectation is a failure. An unexpected `unknown` is an error."""
    root = Element("testsuites")
    for file, results in groupby(report.results, lambda result: result.file):
        SubElement(root, "testsuite", name=printable(file)).extend(list(map(_case, results)))
    return _document(root)


def error_as_junit(error: InputError) -> str:
    """So that a report from an earlier run cannot pass for this one's."""
    root = Element("testsuites")
    file = printable(error.span.source.path) if error.span else "modalhpo"
    suite = SubElement(root, "testsuite", name=file)
    case = SubElement(suite, "testcase", name="input", classname=file)
    SubElement(case, "error", type=error.code, message=printable(error.message)).text = str(error)
    return _document(root)


def _case(result: StatementFacts) -> Element:
    file = printable(result.file)
    case = Element("testcase", name=printable(result.name), classname=file, file=file)
    if result.span:
        case.set("line", str(result.span.line))
    if result.ok:
        outcome = SubElement(case, "system-out")
    else:
        tag = "error" if result.verdict is Verdict.UNKNOWN else "failure"
        outcome = SubElement(case, tag, type=str(result.verdict), message=headline(result))
    outcome.text = explained(result)
    return case


def _document(root: Element) -> str:
    for group in (root, *root):
        for key, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            group.set(key, str(len(list(group.iter(tag)))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
