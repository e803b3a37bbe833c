#pragma once

#include "base/json.hpp"
#include "store/config.hpp"
#include "store/transaction.hpp"

namespace pawl {

/// In a project that has neither a config nor tests/, the regressions go beside the tests that it has.
void place_regressions_beside_tests(const fs::path& root, Config& config);

/// The first pawl.json of a project: where its regressions are, and the other `settings`.
std::string first_config_text(const Config& config, const Json& settings = Json::object());

/// Gives a project that has no pawl.json its first, if that would say anything. Returns whether it did.
bool write_first_config(Transaction& transaction, const fs::path& root, const Config& config,
                        const Json& settings = Json::object());

}  // namespace pawl
