#pragma once

#include "base/json.hpp"
#include "model/finding.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// A finding with all that is known about it.
struct Card {
  Finding finding;
  std::vector<Json> events;
};

/// Joins a finding's manifest, if it has one, with its bundle, if this clone has it. Damage is added to `warnings`.
std::optional<Card> load_card(const Workspace& workspace, const std::string& id, Strings& warnings);

Findings list_findings(const Workspace& workspace);

}  // namespace pawl
