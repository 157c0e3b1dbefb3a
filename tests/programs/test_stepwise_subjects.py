"""The subjects that keep state, against the same rules as state machines in plain Python."""

import random

import pytest

import testlab as tl
from testlab.generation.search.finish import with_expected

LATERAL = ["off", "roll", "heading", "nav", "go around"]
VERTICAL = ["off", "pitch", "climb", "capture", "hold", "slow down", "go around"]
APPS = ["blank", "flight", "engines", "map", "weather", "checklist"]


def with_presses(calls, names):
    """Each call's arguments, with the first replaced by the name of a key that just went down."""
    before = 0
    for key, *rest in calls:
        yield dict(enumerate(names, 1)).get(key) if key != before else None, *rest
        before = key


def flight_mode(calls):
    lateral = vertical = "off"
    autopilot = nav_armed = altitude_armed = fast = had_signal = False
    alarm_ends = 0
    steps = with_presses(calls, ["director", "autopilot", "heading", "nav", "climb", "go around"])
    for now, (press, stick, speed, signal, course, altitude) in enumerate(steps):
        fast = speed > (330 if fast else 340)
        trusted, had_signal = signal and had_signal, signal
        if autopilot and (stick or press == "go around"):
            autopilot, alarm_ends = False, now + 3
        elif press == "autopilot":
            autopilot, alarm_ends = not (autopilot or stick), now

        if autopilot or fast or press in ("heading", "nav", "climb"):
            if lateral in ("off", "go around"):
                lateral, vertical = "roll", "pitch"
        elif press == "director" and lateral == "off":
            lateral, vertical = "roll", "pitch"
        elif press in ("director", "go around"):
            lateral = vertical = "off" if press == "director" else press
            nav_armed = altitude_armed = False

        if press == "heading":
            lateral = "roll" if lateral == "heading" else "heading"
        if lateral == "nav" and (press == "nav" or not trusted):
            lateral, nav_armed = "roll", press != "nav"
        elif press == "nav":
            nav_armed = not nav_armed
        elif nav_armed and trusted and abs(course) <= 5:
            lateral, nav_armed = "nav", False

        if fast:
            pass
        elif press == "climb":
            vertical, altitude_armed = ("pitch", False) if vertical == "climb" else ("climb", True)
        elif altitude_armed and abs(altitude) <= 200:
            vertical, altitude_armed = "capture", False
        elif vertical in ("capture", "hold") and abs(altitude) > 200:
            vertical, altitude_armed = "pitch", True
        elif vertical == "capture" and abs(altitude) <= 20:
            vertical = "hold"
        yield {
            "director": lateral != "off",
            "autopilot": autopilot,
            "lateral": LATERAL.index(lateral),
            "nav_armed": nav_armed,
            "vertical": VERTICAL.index("slow down" if fast else vertical),
            "altitude_armed": altitude_armed,
            "alarm": now < alarm_ends,
        }


def window_manager(calls):
    chart, opener, cursor, last_press = "map", None, None, -1
    was_healthy, was_usable, was_alert, swapped = [True] * 3, [], False, False
    steps = with_presses(calls, ["map", "weather", "checklist", "swap", "cursor"])
    for now, (press, *healthy, alert) in enumerate(steps):
        usable = [n + 1 for n in range(3) if healthy[n] and was_healthy[n]]
        may_swap = len(usable) == 3 or not alert
        swapped = (swapped and usable[:1] == was_usable[:1]) != (press == "swap" and may_swap)
        order = ["page", "engines"] if swapped and may_swap else ["engines", "page"]
        units = dict(zip(["flight", *order], usable, strict=False))

        chart = press if press in ("map", "weather") else chart
        if alert and not was_alert and not opener:
            opener = "alert"
        elif press == "checklist":
            opener = None if opener else "crew"
        elif not alert and (press == chart or opener == "alert"):
            opener = None

        last_press = now if press else last_press
        if press == "cursor":
            cursor = "engines" if cursor == "page" else "page"
        elif now - last_press >= 3 and not opener:
            cursor = None

        was_healthy, was_usable, was_alert = healthy, usable, alert
        page = "checklist" if opener else chart
        shown = {n: APPS.index(page if name == "page" else name) for name, n in units.items()}
        yield {
            **{name: shown.get(n, 0) for n, name in enumerate(["left", "centre", "right"], 1)},
            "cursor": units.get(cursor, units.get(order[0], 0)) if cursor else 0,
            "engine_strip": bool(usable) and "engines" not in units,
            "checklist_waiting": bool(opener) and "page" not in units,
        }


EXTREMES = [-(2**31), 2**31 - 1]
KEYS, MOSTLY = [0, 0, *range(8), 2**31 - 1], [True] * 5 + [False]
CHOICES = {
    flight_mode: {
        "button": KEYS,
        "stick_moved": [not each for each in MOSTLY],
        "speed": [250] * 8 + [330, 331, 340, 341, *EXTREMES],
        "nav_signal": MOSTLY,
        "course_error": [0, 5, 6, -5, -6, *EXTREMES],
        "altitude_error": [0, 20, 21, -20, -21, 200, 201, -200, -201, *EXTREMES],
    },
    window_manager: {
        "key": KEYS,
        "left_ok": MOSTLY,
        "centre_ok": MOSTLY,
        "right_ok": MOSTLY,
        "alert": [False, False, True],
    },
}


def predicted(reference, test):
    return list(reference([call.arguments.values() for call in test.calls]))


@pytest.mark.parametrize("reference", CHOICES)
def test_expected_values_match_the_reference(reference):
    suite = tl.load(reference.__name__).suite()
    assert len(suite) >= 12
    for test in suite:
        assert [call.expected["return"] for call in test.calls] == predicted(reference, test)


@pytest.mark.parametrize("reference", CHOICES)
def test_random_sequences_match_the_reference(reference):
    program, pick = tl.load(reference.__name__), random.Random(0).choice
    suite = program.suite(
        [
            {"test": f"t{number}"} | {name: pick(each) for name, each in CHOICES[reference].items()}
            for number in range(200)
            for _ in range(30)
        ]
    )
    for test, filled in zip(suite, with_expected(program, suite), strict=True):
        assert [call.expected["return"] for call in filled.calls] == predicted(reference, test)
