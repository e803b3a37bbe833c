#pragma once

#include "proof/trials.hpp"

namespace pawl {

/// Sets the evidence of each case from today's code with the stored `undo` applied.
void try_stored_undo(const Trials& trials, const Undo& undo, const Cases& cases);

/// The same with those hunks of `fix` that bring the bug back. If an undo is wanted, they are as few as can be found.
void try_undoing(const Trials& trials, const Change& fix, const Cases& cases);

enum class EarlierRun { passed, failed, failed_on_earlier_code };

/// What the earlier version of a test does with `undo` applied, on today's code if it can run there.
EarlierRun run_earlier_undone(const Trials& trials, const Undo& undo, const Case& one);

}  // namespace pawl
