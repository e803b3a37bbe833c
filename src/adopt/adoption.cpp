#include "adopt/adoption.hpp"

#include <fmt/format.h>

#include "adopt/hollow_tests.hpp"
#include "base/grouping.hpp"
#include "check/integrity.hpp"
#include "check/receipts.hpp"
#include "store/bundles.hpp"
#include "store/first_config.hpp"
#include "store/manifest_file.hpp"
#include "tree/secrets.hpp"

namespace pawl {
namespace {

void run_prover(const Services& services, std::vector<Candidate>& candidates, bool suspects_new_api) {
  const auto way_of = [](const Candidate& one) {
    return std::tuple(one.choice, !one.claim.proof.undo.empty(), one.claim.red.failure.has_value());
  };
  for (const auto& [way, positions] : group_by(candidates, way_of)) {
    const auto [choice, has_undo, has_red] = way;
    std::vector<Claim> claims;
    for (const std::size_t i : positions) claims.push_back(candidates[i].claim);
    Workspace tree = services.workspace;
    // The runs in which such a test was found count, though the prover has not seen them.
    if (has_undo && !has_red) tree.config.replays = std::max(1, tree.config.replays - 1);
    auto evidence = services.prover.prove(
        tree, claims,
        {.wants_undo = true, .has_given_undo = has_undo, .suspects_new_api = suspects_new_api, .choice = choice});
    for (std::size_t k = 0; k < positions.size(); ++k) candidates[positions[k]].evidence = std::move(evidence[k]);
  }
}

}  // namespace

Finding refusal(const TestSpec& test, const Reason& reason) {
  return {.id = test.id,
          .kind = test.kind,
          .status = Status::exploratory,
          .regression = Regression::not_ready,
          .reason = reason.within(test.test.label() + ": ").describe(),
          .signature = test.signature};
}

Adoption::Adoption(const Services& services, const AdoptOptions& options, Findings& result)
    : services_(services), options_(options), result_(result) {
  if (!options.dry_run) finish_interrupted_write(services.workspace.root);
  std::vector<Inspected> entries = read_entries(services, manifest_paths(services.workspace.root, services.config()));
  // A guarded test that has moved is not another one.
  if (!options.since.empty()) check_bindings(services, "", entries);
  for (const auto& entry : entries) {
    if (!entry.manifest) continue;  // `check` names it; and a manifest that is in the way stops the write.
    guarded_.emplace(entry.current().test, *entry.manifest);
    ids_.insert(entry.manifest->id);
  }
  const Git* git = services.history.git();
  const auto head = git == nullptr ? std::nullopt : git->resolve("HEAD");
  if (!head) return;
  lost_ = find_lost_manifests(*git, *head, services.config().manifests);
  for (const auto& [file, blob] : git->files(*head, services.config().manifests)) {
    if (!ids_.contains(fs::path(file).stem())) lost_[fs::path(file).stem()] = {*head, file, blob};
  }
}

bool Adoption::is_for(const Manifest& regression, const Change& change) const {
  const Git& git = *services_.history.git();
  const Proof& proof = regression.proof;
  if (proof.commit == change.before) return true;
  const auto fix = proof.fix.empty() ? std::nullopt : git.resolve(proof.fix);
  const std::string last = change.after.empty() ? git.resolve("HEAD").value() : change.after;
  return fix && git.is_ancestor(*fix, last) && !git.is_ancestor(*fix, change.before);
}

const Manifest* Adoption::guarding(const TestRef& test, const std::optional<Change>& change) const {
  for (auto [at, end] = guarded_.equal_range(test); at != end; ++at) {
    if (!change || !at->second.adopted() || is_for(at->second, *change)) return &at->second;
  }
  return nullptr;
}

/// After a squash or a rebase the commits differ, but the fix is the same.
const Manifest* Adoption::guarding_same_fix(const Manifest& regression) const {
  const auto same_lines = [&](const Hunk& old, const Hunk& now) {
    return old.fixed == now.fixed && old.buggy == now.buggy &&
           (old.file == now.file || !fs::exists(services_.workspace.root / old.file));
  };
  for (auto [at, end] = guarded_.equal_range(regression.test); at != end; ++at) {
    const Proof& proof = at->second.proof;
    const bool has_undos = !proof.undo.empty() && !regression.proof.undo.empty();
    const auto fix = proof.fix.empty() ? std::nullopt : services_.history.git()->resolve(proof.fix);
    const bool is_rewritten =
        !fix || !services_.history.git()->is_ancestor(*fix, services_.history.git()->resolve("HEAD").value());
    if (has_undos ? std::ranges::equal(proof.undo, regression.proof.undo, same_lines)
                  : is_rewritten && at->second.signature.key == regression.signature.key)
      return &at->second;
  }
  return nullptr;
}

Manifest Adoption::regression_of(const Candidate& candidate) const {
  Manifest regression{candidate.test(), options_.tags, options_.refs};
  regression.signature = Secrets::of(services_.workspace).hide(candidate.evidence.red.failure.value());
  regression.basis = regression.signature.basis();
  regression.proof = candidate.claim.proof;
  regression.proof.undo.clear();
  take_evidence(services_, candidate.evidence, regression);
  return regression;
}

bool Adoption::leave_off_sanitizer(TestSpec& test, const TestRun& today) const {
  return !services_.tools.framework(test).leave_off_sanitizer(services_.config(), test, today).empty();
}

void Adoption::prove(const Services& services, std::vector<Candidate>& candidates, bool suspects_new_api) const {
  const Workspace& workspace = services.workspace;
  for (Candidate& candidate : candidates) candidate.claim.passes_steadily = proved_.contains(candidate.test().test);
  for (Positions open = all_positions(candidates.size()); !open.empty();) {
    std::vector<Candidate> tried = pick(candidates, open);
    run_prover(services, tried, suspects_new_api);
    for (std::size_t k = 0; k < open.size(); ++k) candidates[open[k]] = std::move(tried[k]);
    open = where(open, [&](std::size_t i) {
      return leave_off_sanitizer(candidates[i].claim.test, candidates[i].evidence.green);
    });
  }
  refuse_hollow_tests(services, candidates);
  std::vector<Candidate*> proved;
  std::vector<Manifest> regressions;
  for (auto& candidate : candidates) {
    const bool has_trace = services.tools.evidence(workspace.config, candidate.test()) == PassEvidence::trace;
    // Where the undo holds, that stands in for the trace.
    if (!candidate.evidence.holds() || options_.dry_run || !has_trace || !candidate.evidence.proof.undo.empty())
      continue;
    proved.push_back(&candidate);
    regressions.push_back(regression_of(candidate));
  }
  std::vector<TestRun> today =
      services.tools.run(workspace, single_jobs(workspace.config, addresses_of(regressions)), {});
  for (std::size_t i = 0; i < proved.size(); ++i) {
    if (today[i].outcome == TestRun::Outcome::passed) continue;
    proved[i]->evidence.outcome = Evidence::Outcome::fails_today;
    proved[i]->evidence.green = std::move(today[i]);
  }
}

std::vector<std::optional<Manifest>> Adoption::keep(const std::vector<Candidate>& candidates) {
  const Workspace& workspace = services_.workspace;
  std::vector<Finding> findings;
  std::vector<std::optional<Manifest>> kept;
  for (const auto& candidate : candidates) {
    kept.emplace_back();
    if (!candidate.evidence.holds()) continue;
    proved_.insert(candidate.test().test);
    Manifest regression = regression_of(candidate);
    if (const Manifest* known = guarding_same_fix(regression)) {
      findings.push_back(finding_of(*known));
      kept.back() = *known;
      continue;
    }
    // One test can guard several fixes.
    if (ids_.contains(regression.id))
      regression.id = finding_id("", regression.test.label() + "@" + regression.proof.commit);
    regression.record_control("adopt");
    ids_.insert(regression.id);
    if (workspace.read(manifest_path(workspace.config, regression.id))) {
      findings.push_back(
          refusal(regression, manifest_path(workspace.config, regression.id) + " is in the way, and is left as it is"));
      continue;
    }
    if (const auto lost = lost_.find(regression.id); lost != lost_.end()) {
      const std::string file = manifest_path(workspace.config, regression.id);
      findings.push_back(
          refusal(regression, {"it was guarded before, and a new manifest would forget what that one knew",
                               fmt::format("run `git checkout {} -- {}`, and `pawl rebind {}` if the test has changed",
                                           short_commit(lost->second.commit), shell_quote(file), regression.id)}));
      continue;
    }
    if (regression.proof.undo.empty() && !options_.dry_run) {
      result_.notes.push_back(
          Reason(regression.test.label() + " has no undo, so only an edit of it will be proved again",
                 fmt::format("put the bug back in a patch, and run `pawl rebind {} --undo PATCH`", regression.id))
              .describe());
    }
    for (const auto& left_off : candidate.test().receipt.allowed) {
      const Reason note(
          fmt::format("{} passes today only with {}, so it is guarded in that way", regression.test.label(), left_off),
          "run it under the sanitizers, to see what they report");
      if (!is_in(note.describe(), result_.notes)) result_.notes.push_back(note.describe());
    }
    kept.back() = regression;
    guarded_.emplace(regression.test, regression);
    findings.emplace_back(finding_of(regression)).regression = options_.dry_run ? Regression::none : Regression::saved;
  }
  if (std::ranges::count(findings, Regression::saved, &Finding::regression) > 0) {
    Transaction transaction(workspace.root);
    FindingStore store(workspace.root);
    for (const auto& finding : findings) {
      if (finding.regression != Regression::saved) continue;
      transaction.write(manifest_path(workspace.config, finding.id), manifest_text(finding.manifest.value()));
      store.record(transaction, finding.id, "adopt", {Verdict::proven});
    }
    if (write_first_config(transaction, workspace.root, workspace.config, {{"on_edit", "prove"}}))
      result_.notes.push_back(std::string("wrote ") + config_file + R"(, with "on_edit": "prove")");
    store.flush_index(transaction);
    transaction.commit();
    append(result_.warnings, store.warnings());
  }
  append(result_.findings, findings);
  return kept;
}

}  // namespace pawl
