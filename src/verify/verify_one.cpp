#include "verify/verify_one.hpp"

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "check/receipts.hpp"
#include "store/bundles.hpp"
#include "store/manifest_file.hpp"
#include "verify/drift.hpp"

namespace pawl {
namespace {

/// The worst that any of the inputs does.
Judgement replay_inputs(const Services& services, const TestSpec& regression, std::vector<Input> inputs) {
  const Workspace& workspace = services.workspace;
  const auto target = workspace.target_of(regression.kind, regression.target);
  if (!target)
    return {Verdict::not_run, fmt::format("its target '{}' is no longer in {}", regression.target, config_file)};
  const auto subject = services.tools.kind(regression.kind).open(workspace, *target);
  subject->prepare();
  std::vector<Judgement> judgements(inputs.size(), {Verdict::passed});
  const auto replay = [&](std::size_t i) {
    judgements[i] = {Verdict::passed};
    inputs[i].call = regression.call;
    const Observation seen = subject->probe(inputs[i], {target->input_limit()});
    if (!seen.failure ||
        (seen.nature == Observation::Nature::expected && !regression.is_bug(*seen.failure, services.layout())))
      return;
    const TestRun run = judge(regression, {.failure = seen.failure}, services.layout());
    judgements[i] = verdict_of(regression, run, services.layout());
    judgements[i].reason.text.insert(0, inputs[i].origin + ": ");
  };
  parallel_for(inputs.size(), workspace.threads, replay);
  // A failure counts only once it was seen alone.
  for (std::size_t i = 0; i < inputs.size() && inputs.size() > 1 && workspace.threads > 1; ++i) {
    if (judgements[i].verdict != Verdict::passed) replay(i);
  }
  const auto rank = [](const Judgement& one) {
    return one.verdict == Verdict::reproduced ? 2 : exit_code(one.verdict);
  };
  return std::ranges::max(judgements, {}, rank);
}

/// A finding with no regression, such as a lead, has only its inputs to run.
Inspected verify_lead(const Services& services, const FindingStore& store, const Finding& finding) {
  const Manifest lead{{.id = finding.id,
                       .kind = finding.kind,
                       .target = finding.target,
                       .call = finding.call,
                       .signature = finding.signature,
                       .witness = WitnessRef()}};
  std::vector<Input> inputs = store.originals(finding.id);
  inputs.insert(inputs.begin(), {finding.witness, {}, "the witness"});
  return {"", lead, Row::of(lead, "", replay_inputs(services, lead, inputs))};
}

Inspected verify_regression(const Services& services, const FindingStore& store, const std::string& file) {
  const Workspace& workspace = services.workspace;
  std::vector<Inspected> entries = inspect_manifests(services, {file});
  Inspected& entry = entries.front();
  if (!entry.intact()) return entry;
  const Manifest& regression = entry.manifest.value();
  const TestRun run = services.tools.run(workspace, single_jobs(workspace.config, {&regression}), {}).front();
  entry.row.judgement = verdict_with_advice(services, regression, run);
  entry.row.seconds = run.seconds;
  mark_drifted(services, entries);
  if (entry.row.judgement.verdict != Verdict::passed || regression.adopted()) return entry;

  std::vector<Input> originals = store.originals(regression.id);
  const auto embedded = originals.empty() ? find_original(workspace, regression) : std::nullopt;
  if (embedded) originals.push_back({*embedded, {}, "the original input in the manifest"});
  if (originals.empty()) return entry;
  entry.row.judgement = replay_inputs(services, regression, originals);
  if (entry.row.judgement.verdict != Verdict::passed)
    entry.row.judgement.reason.text.insert(0, "the test passes, but not ");
  return entry;
}

}  // namespace

Report verify_one(const Services& services, const std::string& prefix) {
  const Workspace& workspace = services.workspace;
  FindingStore store(workspace.root);
  const std::string id = resolve_id(prefix, known_ids(workspace));
  const std::string file = manifest_path(workspace.config, id);
  Inspection inspection;
  const Inspected& entry = inspection.entries.emplace_back(fs::exists(workspace.root / file)
                                                               ? verify_regression(services, store, file)
                                                               : verify_lead(services, store, store.load(id).value()));
  Transaction transaction(workspace.root);
  store.record(transaction, id, "verify", entry.row.judgement);
  store.flush_index(transaction);
  transaction.commit();
  inspection.report.warnings = store.warnings();
  if (!entry.row.unproven.empty())
    inspection.report.warnings.push_back(id + " was rebound without proof: " + entry.row.unproven);
  return inspection.finish(services, "verify");
}

Strings known_ids(const Workspace& workspace) {
  Strings ids = FindingStore(workspace.root).ids();
  for (const auto& file : manifest_paths(workspace.root, workspace.config)) ids.push_back(fs::path(file).stem());
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

}  // namespace pawl
