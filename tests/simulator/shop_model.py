"""A small project as data: fixed functions and their tests, written out in Python or JavaScript."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Bug:
    """Each style is a list of steps that set `r` from `n`, with the fix and without. A step may have a condition."""
    name: str
    styles: tuple
    triggers: tuple
    ordinary: tuple


BUGS = (
    Bug("discount", ((["r = 10 * n", "n % 100 >= 10 ? r = 9 * n"], ["r = 10 * n", "n % 100 > 10 ? r = 9 * n"]),
                     (["rate = 10 - min(1, max(0, n % 100 - 9))", "r = rate * n"],
                      ["rate = 10 - min(1, max(0, n % 100 - 10))", "r = rate * n"])), (10, 110, 210), (3, 25, 47)),
    Bug("volume", ((["r = min(n, 50)"], ["r = n"]),
                   (["r = 0 + n", "r > 50 ? r = 50"], ["r = 0 + n"])), (51, 70, 99), (4, 20, 50)),
    Bug("hour", ((["r = (n + 1) % 24"], ["r = n + 1"]),
                 (["later = 1 + n", "r = later % 24"], ["later = 1 + n", "r = later"])), (23, 30, 47), (5, 11, 22)),
    Bug("debt", ((["r = max(0, 40 - n)"], ["r = 40 - n"]),
                 (["left = 40 - n", "left < 0 ? left = 0", "r = left"], ["left = 40 - n", "r = left"])),
        (41, 60, 85), (6, 15, 39)),
)


@dataclass
class Function:
    bug: Bug
    name: str
    module: str
    cases: list
    style: int = 0
    is_buggy: bool = False
    expects_bug: bool = False
    parameter: str = "n"
    surcharge: int = 0
    looked_up: list = field(default_factory=list)  # Inputs that never reach the fixed lines.
    calls: "Function | None" = None

    def steps(self, is_buggy):
        return self.bug.styles[self.style][is_buggy]

    def result(self, n, is_buggy=False):
        scope = {"n": n}
        for condition, _, step in (one.rpartition(" ? ") for one in self.steps(is_buggy and n not in self.looked_up)):
            if eval(condition or "True", scope):
                exec(step, scope)
        return scope["r"] + self.surcharge + (self.calls.result(self.calls.bug.ordinary[0]) if self.calls else 0)


@dataclass
class Fix:
    """One commit that mended one function or two, and its test."""
    functions: list
    test: str
    file: str
    form: str = "plain"
    is_loose: bool = False
    is_split: bool = False
    has_test: bool = True


class Python:
    suffix, files = ".py", {}

    @staticmethod
    def imports(module, _up):
        return f"import {module}\n"

    @staticmethod
    def function(name, parameter, steps):
        lines = [f"if {condition}:\n        {step}" if condition else step for condition, step in steps]
        return f"def {name}({parameter}):\n" + "".join(f"    {line}\n" for line in lines)

    @staticmethod
    def test(name, form, call, rows, is_loose):
        def check(given, want):
            return f"assert {call}({given}) " + ("is not None" if is_loose else f"== {want}")
        if form == "table":
            return (f"@pytest.mark.parametrize('given, want', {rows})\n"
                    f"def test_{name}(given, want):\n", [check("given", "want")])
        body = [f"for given, want in {rows}:", "    " + check("given", "want")] if form == "loop" else [
            check(*row) for row in rows]
        return f"def test_{name}():\n", body or ["pass"]

    @staticmethod
    def test_file(name, imports, tests):
        return f"tests/test_{name}.py", "import pytest\n" + imports + "".join(
            "\n\n" + head + "".join(f"    {line}\n" for line in body) for head, body in tests)


class JavaScript:
    suffix, files = ".js", {"package.json": '{"scripts": {"test": "node --test"}}\n'}

    @staticmethod
    def imports(module, up):
        return f'const {module} = require("{up}/{module}.js");\n'

    @staticmethod
    def function(name, parameter, steps):
        lines = [f"if ({condition}) {step};" if condition else f"{step};" for condition, step in steps]
        body = "".join(f"  {line}\n" for line in lines).replace("min(", "Math.min(").replace("max(", "Math.max(")
        return f"function {name}({parameter}) {{\n{body}}}\nexports.{name} = {name};\n"

    @staticmethod
    def test(name, form, call, rows, is_loose):
        def check(given, want):
            return f"assert.ok({call}({given}) !== null);" if is_loose else f"assert.equal({call}({given}), {want});"
        loop = [f"for (const [given, want] of {[list(row) for row in rows]})", "  " + check("given", "want")]
        return f'test("{name} works", () => {{\n', [check(*row) for row in rows] if form == "plain" else loop

    @staticmethod
    def test_file(name, imports, tests):
        head = 'const assert = require("node:assert");\nconst { test } = require("node:test");\n'
        return f"test/{name}.test.js", head + imports + "".join(
            "\n" + start + "".join(f"  {line}\n" for line in body) + "});\n" for start, body in tests)


def functions_of(fixes):
    return [function for fix in fixes for function in fix.functions]


def source_of(language, function, is_buggy):
    other = function.calls
    more = [str(function.surcharge)] * bool(function.surcharge) + (
        [f"{other.module}.{other.name}({other.bug.ordinary[0]})"] if other else [])
    steps = [*((f"n == {n}", f"return {function.result(n)}") for n in function.looked_up),
             *(step.rpartition(" ? ")[::2] for step in function.steps(is_buggy)), ("", " + ".join(["return r", *more]))]

    def named(text):
        return " ".join(word.replace("(n", f"({function.parameter}") if word.startswith(("(n", "min(n")) else
                        function.parameter + word[1:] if word in ("n", "n)") else word for word in text.split(" "))
    return language.function(function.name, function.parameter, [tuple(map(named, step)) for step in steps])


def files_of(language, fixes, with_bug=None):
    """`with_bug` is a function to write with its bug, whatever it says."""
    files = dict(language.files)
    for module in dict.fromkeys(function.module for function in functions_of(fixes)):
        own = [function for function in functions_of(fixes) if function.module == module]
        files[module + language.suffix] = "\n\n".join([
            *(language.imports(function.calls.module, ".") for function in own if function.calls),
            *(source_of(language, function, function.is_buggy or function is with_bug) for function in own)])
    for fix in (fix for fix in fixes if fix.has_test):
        is_split = fix.is_split or fix.form == "table"
        tests = [language.test(f"{fix.test}_{number}" if number else fix.test, fix.form, f"{one.module}.{one.name}",
                               [(n, one.result(n, one.expects_bug)) for n in one.cases], fix.is_loose)
                 for number, one in enumerate(fix.functions)]
        joined = [(tests[0][0], [line for _, body in tests for line in body])]
        imports = "".join(language.imports(module, "..") for module in sorted({one.module for one in fix.functions}))
        name, text = language.test_file(fix.file, imports, tests if is_split else joined)
        files[name] = text
    return files
