#pragma once

#include "capture/triage.hpp"
#include "check/services.hpp"

namespace pawl {

/// Where to look for the bugs of inputs that no longer fail. One of the two is set.
struct LateSearch {
  std::string since;
  std::string fix;
};

/// Finds a commit on which each input fails, and then the change that cured it, and triages it just before that.
/// Each commit that is tried is built once for all inputs. `today` has to pass all of them.
Triage triage_in_history(const Services& services, const TargetConfig& target, Subject& today,
                         const std::vector<Input>& inputs, const LateSearch& search, TriageOptions options,
                         Strings& warnings);

}  // namespace pawl
