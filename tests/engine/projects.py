"""A small project with tests, and ways to read a run's evidence."""

import sys

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
SHOP = {
    "shop.py": "def double(n):\n    return n * 2\n\n\ndef half(n):\n    return n / 2\n",
    "tests/test_shop.py": (
        "from shop import double, half\n\n\ndef test_double():\n    assert double(5) == 10\n\n\n"
        "def test_half():\n    assert half(4) == 2\n"
    ),
}
# For the fixture `timeout_on_cue`.
HANGING_TEST = (
    "import time\ndef test_slow(capfd):\n"
    "    with capfd.disabled():\n        print('time is up', flush=True)\n    time.sleep(600)\n"
)
DOUBLE = "tests/test_shop.py::test_double"
HARMLESS = 'replace(read("shop.py"), "n * 2", "2 * n")'
BREAK = 'replace(read("shop.py"), "n * 2", "n + 2")'


def evidence(outcome):
    return outcome.status["evidence"]


def names(outcome, kind):
    return [each["name"] for each in evidence(outcome)[kind]]
