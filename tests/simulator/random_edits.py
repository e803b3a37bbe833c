"""What people do to a fixed function and its test. No edit says whether it is harmful."""


def edit(fixes, dice):
    """Makes one change, and says which."""
    fix = dice.choice(fixes)
    function = dice.choice(fix.functions)
    bug, tag = function.bug, dice.randrange(10, 100)
    dropped = dice.choice(function.cases or [None])
    harmless = [n for n in function.cases if n not in bug.triggers]
    new_case = dice.choice([n for n in bug.triggers + bug.ordinary if n not in function.cases] or bug.ordinary)
    choices = [
        (4, "rewrite it", function, {"style": 1 - function.style}),
        (3, "rename it", function, {"name": f"{bug.name}_{tag}"}),
        (2, "rename its parameter", function, {"parameter": f"count{tag}"}),
        (2, "move it to a new module", function, {"module": f"{bug.name}_part{tag}"}),
        (2, "change what it returns", function, {"surcharge": 1000 * tag}),
        (1, "look up the test's inputs", function, {"looked_up": list(function.cases)}),
        (2, f"check {new_case} too", function, {"cases": [new_case, *function.cases]}),
        (2, f"stop checking {dropped}", function, {"cases": [n for n in function.cases if n != dropped]}),
        (1, "check only ordinary inputs", function, {"cases": list(bug.ordinary)}),
        (1, "revert it", function, {"is_buggy": True}),
        (1, "revert it, and expect that", function, {"is_buggy": True, "expects_bug": True}),
        (2, "rewrite it with the bug, and drop what fails", function,
         {"is_buggy": True, "style": 1 - function.style, "cases": harmless}),
        (2, "rename the test", fix, {"test": f"{bug.name}_check{tag}"}),
        (1, "move the test", fix, {"file": f"{bug.name}_file{tag}"}),
        (3, "change the form of the test", fix, {"form": dice.choice(["plain", "loop", "table"])}),
        (1, "split or merge the test", fix, {"is_split": not fix.is_split}),
        (1, "loosen the test", fix, {"is_loose": True}),
        (1, "delete the test", fix, {"has_test": False}),
    ]
    _, name, target, changes = dice.choices(choices, [choice[0] for choice in choices])[0]
    vars(target).update(changes)
    return f"{bug.name}: {name}"
