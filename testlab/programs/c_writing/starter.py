"""The file from which a person starts to write tests in C."""

from collections.abc import Iterable

_WITH_ASSERT = """\
#include <assert.h>

{includes}

/* Write a function like this for each test, and call it in main. */
static void test_first(void)
{{
    /* Call a function of the module, and assert what it should give. */
}}

int main(void)
{{
    test_first();
    return 0;
}}
"""
_WITH_UNITY = """\
#include "unity.h"

{includes}

void setUp(void) {{}}
void tearDown(void) {{}}

/* Write a function like this for each test, and run it in main. */
static void test_first(void)
{{
}}

int main(void)
{{
    UNITY_BEGIN();
    RUN_TEST(test_first);
    return UNITY_END();
}}
"""


def starter(included: Iterable[str], *, with_unity: bool = False) -> str:
    """It includes these files, and has one empty test."""
    text = _WITH_UNITY if with_unity else _WITH_ASSERT
    return text.format(includes="\n".join(f'#include "{name}"' for name in included))
