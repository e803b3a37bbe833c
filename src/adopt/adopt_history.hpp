#pragma once

#include "adopt/adoption.hpp"
#include "check/fix_undo.hpp"

namespace pawl {

/// A fix that no test is known to notice, and that can still be undone.
struct Gap {
  Change change;
  FixUndo fix;
  std::size_t account = 0;  ///< Its place in the ledger.
};

struct GuardedHistory {
  Findings findings;  ///< With a ledger and a survey.
  std::vector<Gap> gaps;
};

/// Finds and proves a test for each fix after `options.since`, and says of each whether its bug could come back.
/// `paths` are folders, files or tests to keep to. It saves as it goes, and returns what it has after an interrupt.
GuardedHistory adopt_history(const Services& services, const Strings& paths, const AdoptOptions& options);

}  // namespace pawl
