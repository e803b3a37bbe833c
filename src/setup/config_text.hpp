#pragma once

#include "store/config.hpp"

namespace pawl {

/// The text of a pawl.json with these targets added. Everything else stays as it is, comments too.
std::string with_targets(const std::string& text, const std::vector<TargetConfig>& targets);

}  // namespace pawl
