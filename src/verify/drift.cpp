#include "verify/drift.hpp"

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "store/bundles.hpp"
#include "store/manifest_file.hpp"

namespace pawl {

void mark_drifted(const Services& services, std::vector<Inspected>& entries) {
  const Workspace& workspace = services.workspace;
  struct Suspect {
    Inspected* entry;
    Input original;
  };
  std::map<std::pair<std::string, std::string>, std::vector<Suspect>> by_target;
  for (auto& entry : entries) {
    const Verdict verdict = entry.row.judgement.verdict;
    if ((verdict != Verdict::reproduced && verdict != Verdict::failed_differently) || entry.manifest.value().adopted())
      continue;
    const Manifest& regression = entry.manifest.value();
    const auto original = find_original(workspace, regression);
    if (original && original != workspace.read(regression.witness.value().file)) {
      by_target[{regression.kind, regression.target}].push_back({&entry, {*original, regression.call}});
    }
  }
  for (const auto& group : by_target) {
    const TargetConfig target = workspace.target_of(group.first.first, group.first.second).value();
    try {
      const auto subject = services.tools.kind(target.kind).open(workspace, target);
      subject->prepare();
      const auto fails = [&](const Input& input) {
        const Observation seen = subject->probe(input, {target.input_limit()});
        return seen.failure && seen.nature != Observation::Nature::expected;
      };
      parallel_for(group.second.size(), workspace.threads, [&](std::size_t i) {
        const auto& [entry, original] = group.second[i];
        const Manifest& regression = entry->manifest.value();
        if (fails(original) || !fails({workspace.read(regression.witness.value().file).value_or(""), regression.call}))
          return;
        entry->judge(
            Verdict::drifted,
            Error("the original input passes now, but the minimized one does not: " + entry->row.judgement.reason.text,
                  fmt::format("finish the fix; or, if the minimized input is invalid, `pawl rebind {} --original`",
                              regression.id)));
      });
    } catch (const Error&) {
      continue;  // The verdicts are red already; only their refinement is lost.
    }
  }
}

std::optional<std::string> find_original(const Workspace& workspace, const Manifest& regression) {
  if (regression.original)
    return original_input(load_manifest(workspace.root, workspace.config, regression.id).value());
  std::vector<Input> stored = FindingStore(workspace.root).originals(regression.id);
  if (stored.empty()) return std::nullopt;
  return std::move(std::ranges::max_element(stored, {}, [](const Input& input) { return input.bytes.size(); })->bytes);
}

}  // namespace pawl
