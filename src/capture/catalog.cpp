#include "capture/catalog.hpp"

#include "store/bundles.hpp"
#include "store/manifest_file.hpp"
#include "verify/verify_one.hpp"

namespace pawl {

std::optional<Card> load_card(const Workspace& workspace, const std::string& id, Strings& warnings) {
  const FindingStore store(workspace.root);
  const auto unless_damaged = [&](const auto& read) {
    try {
      read();
    } catch (const Error& error) {
      warnings.push_back(error.describe());
    }
  };
  std::optional<Manifest> manifest;
  std::optional<Finding> stored;
  unless_damaged([&] { manifest = load_manifest(workspace.root, workspace.config, id); });
  unless_damaged([&] { stored = store.load(id); });
  if (!manifest && !stored) return std::nullopt;
  Card card{manifest ? finding_of(*manifest) : stored.value(), {}};
  unless_damaged([&] { card.events = store.results(id); });
  if (!manifest) return card;

  Finding& finding = card.finding;
  if (stored) {
    finding.log = stored->log;
    finding.inputs = stored->inputs;
    finding.messages = stored->messages;
    finding.replays = stored->replays;
    finding.matching_replays = stored->matching_replays;
    finding.minimization = stored->minimization;
  }
  if (manifest->witness)
    unless_damaged(
        [&] { finding.witness = workspace.read(manifest->witness->file).value_or(stored ? stored->witness : ""); });
  return card;
}

Findings list_findings(const Workspace& workspace) {
  Findings result;
  for (const auto& id : known_ids(workspace)) {
    auto card = load_card(workspace, id, result.warnings);
    if (!card) continue;
    Finding& finding = result.findings.emplace_back(std::move(card->finding));
    // A list shows no contents, and thousands of them need not stay in memory.
    if (!finding.manifest) continue;
    finding.manifest->original.reset();
    finding.witness = finding.log = std::string();
  }
  FindingStore store(workspace.root);
  store.check_index();
  append(result.warnings, store.warnings());
  return result;
}

}  // namespace pawl
