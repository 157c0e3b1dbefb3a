"""Read which mutants a student calls equivalent, among headings, verdicts and reasons."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from testlab.course.assignments.tasks.task import HeldError, names_in, typed_text

_NOT = r"(?:\bnot|\bnon|\bnever|\bcannot|n't|\bno test(?: can)?|\bun|\bin)[ -]?(?:be |an? )?"
_VERDICT = re.compile(rf"(?P<not>{_NOT})?(?:(?P<same>equiv\w*)|kill(?:ed|able|s))")
_OPENING = re.compile(r"[\W_]*((is|are|it|s|this|these|both|can|be|mutant)\b\W*)*(is|are|ca)?")
_YES_OR_NO = re.compile(r"[\W_]*(?:(yes|true)|no|not|false|(is|are)( not|n't))\s*([^\w\s]|$)")
_DOUBT = re.compile(
    r"\b(except|unlike|but not|(is|are)( not|n't)(?! \w)|"
    r"maybe|unsure|not sure|differs?|other than|t think)\b"
)
_NONE = re.compile(r"\b(none|nothing|no mutants?)\b")
_ADVICE = "The file should list just the ids of the equivalent mutants."


def listed_as_equivalent(path: Path, known: Iterable[str]) -> tuple[list[str], list[str]]:
    """The ids, and notes. It raises `HeldError` where they cannot be told with certainty."""
    ids = {id.casefold(): id for id in known}
    text = typed_text(path).casefold().replace("\u2019", "'")
    one = rf"(?<![-\w])(?:{'|'.join(map(re.escape, ids))})(?!-?\w)"
    said: dict[str, set[bool]] = {}
    unclear, mentioned = "", set[str]()
    for run, verdict, others in _statements(text, one):
        mentioned.update(others)
        if verdict is None:
            unclear = unclear or ids[run[0]]
        for id in run:
            said.setdefault(id, set()).add(bool(verdict))
    is_one_sided = all(verdicts == {True} for verdicts in said.values())
    if not is_one_sided or _casts_doubt(text):
        unclear = unclear or next((ids[id] for id in sorted(mentioned - said.keys())), "")
    unclear = unclear or next((ids[id] for id in said if len(said[id]) > 1), "")
    if unclear:
        raise HeldError(f"It is not clear what the answer says of {unclear}. {_ADVICE}")
    same = {id for id in said if True in said[id]} | (mentioned - said.keys())
    listed = [ids[id] for id in ids if id in same]
    has_words = re.search(r"[^\W\d_]{2}", re.sub(rf"#.*|{one}", "", text))
    if has_words and (len(listed) == len(ids) or not (listed or _NONE.search(text))):
        raise HeldError(f"It is not clear which mutants the answer calls equivalent. {_ADVICE}")
    return listed, names_in(path, ids.values())[1]


def _statements(text: str, one: str) -> Iterator[tuple[list[str], bool | None, list[str]]]:
    """Each run of ids that opens a line, whether it is called equivalent, and the ids after it."""
    # A label in the middle of a line starts a new one.
    text = re.sub(rf"(?m)(?<=[\w)][.;,]) +(?=[a-z][a-z -]{{0,40}}: *{one})", "\n", text)
    heading: bool | None = True
    has_heading = has_ids = False
    for line in text.splitlines():
        code, _, comment = line.partition("#")
        found = re.search(rf"{one}(?:(?:[^\w(]|and\b){{1,9}}{one})*", code)
        if not found and re.search(one, comment):  # which is struck out
            heading = heading or None
            continue
        label = code[: found.start()] if found else line
        is_label = label.strip(" *_\t").endswith(":") or (not found and len(line.split()) <= 4)
        verdict = _of_label(label)
        if is_label and _VERDICT.search(label):
            heading, has_heading = verdict, True
        elif has_ids and label.strip(" *_\t").endswith(":"):
            heading = None
        if not found:
            continue
        has_ids, tail = True, code[found.end() :]
        reason = re.sub(one, "", f"{tail} {comment}")
        own = _of_reason(reason)
        if _VERDICT.search(label) or _DOUBT.search(label):
            verdict = verdict if own in (None, verdict) else None
        elif own is not None:
            verdict = own
        else:
            is_contrary = any(not _is_same(v) for v in _VERDICT.finditer(reason) if v["same"])
            is_doubtful = is_contrary if has_heading else _casts_doubt(reason)
            verdict = None if heading and is_doubtful else heading
        yield re.findall(one, found[0]), verdict, re.findall(one, tail)


def _is_same(verdict: re.Match[str]) -> bool:
    return bool(verdict["same"]) != bool(verdict["not"])


def _casts_doubt(text: str) -> bool:
    return bool(_DOUBT.search(text)) or not all(map(_is_same, _VERDICT.finditer(text)))


def _of_label(label: str) -> bool | None:
    """As in "Not equivalent:". None if it says both, or has a "not" that could belong anywhere."""
    verdicts = set(map(_is_same, _VERDICT.finditer(label)))
    is_plain = not re.search(r"\b(not|no|never)\b|n't", _VERDICT.sub("", label))
    return verdicts.pop() if len(verdicts) == 1 and is_plain and not _DOUBT.search(label) else None


def _of_reason(reason: str) -> bool | None:
    """Only its first words are a verdict, as in "is not equivalent, because"."""
    if answer := _YES_OR_NO.match(reason):
        return bool(answer[1])
    verdict = _VERDICT.search(reason)
    return _is_same(verdict) if verdict and _OPENING.fullmatch(reason[: verdict.start()]) else None
