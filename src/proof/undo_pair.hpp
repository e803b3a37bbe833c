#pragma once

#include "proof/trials.hpp"

namespace pawl {

/// Sets the evidence of each case from today's code with the stored `undo` applied.
void try_stored_undo(const Trials& trials, const Undo& undo, const Cases& cases);

/// The same with those hunks of `fix` that bring the bug back. If an undo is wanted, they are as few as can be found.
void try_undoing(const Trials& trials, const Change& fix, const Cases& cases);

/// Whether the earlier version of a test that passes with `undo` applied passed with it too.
bool passed_before(const Trials& trials, const Undo& undo, const Case& one);

}  // namespace pawl
