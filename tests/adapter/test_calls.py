"""The parts of the search for a fix's test that need no project."""

import ast
import random
import re

import pytest

from pawl_adapter.calls import test_of as lines_of
from pawl_adapter.channel import Refusal
from pawl_adapter.patterns import Sampler
from pawl_adapter.variation import smaller


@pytest.mark.parametrize("pattern", [r"^(\d+):(\d\d)(?:\.\d+)?$", r"(?P<q>[\"'])\w*(?P=q)", r"a{2,3}|[x-z]+\s",
                                     "(?x)\n  [a-f]+  # Letters.\n  -\\d"])
def test_samples_match_their_pattern(pattern):
    sampler = Sampler(random.Random(1), "ab")
    samples = {sampler.sample(pattern) for _ in range(200)}
    assert len(samples) > 5 and all(re.fullmatch(pattern, sample) for sample in samples)


def test_text_in_a_witness_stays_text():
    chance = random.Random(2)
    for _ in range(300):
        text = "".join(chance.choices("'\"\\\n{}0()# \u00e9", k=chance.randrange(8)))
        witness = {"$call": "shop:Cart", "kwargs": {text: 1}, "then": [{"name": "__getitem__", "args": [text]}],
                   "$expect": {"equals": [text]}}
        tree = ast.parse("\n".join(lines_of(witness, ["shop"])[0]))
        assert [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)].count(text) == 3


@pytest.mark.parametrize("witness", [
    {"$call": "elsewhere:run"}, {"$call": "shop:f", "args": [{"$symbol": "builtins:open"}]},
    {"$call": "shop:f", "then": [{"name": "a b"}]}, {"$call": "shop:f", "$expect": {"view": "unknown"}}, {"$call": 1}])
def test_a_malformed_call_is_refused(witness):
    with pytest.raises(Refusal):
        lines_of(witness, ["shop"])


def test_minimizing_ends_and_keeps_each_argument_and_its_type():
    chance = random.Random(3)
    for _ in range(50):
        call = {"$call": "shop:f", "args": ["some text", -123, [1.5, {"a": {"$tuple": [7, "b"]}}]], "kwargs": {"k": 9}}
        while options := list(smaller(call)):
            call = chance.choice(options)
        assert [type(item) for item in call["args"]] == [str, int, list] and call["kwargs"] == {}
