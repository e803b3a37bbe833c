#include "capture/saving.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "base/hash.hpp"
#include "check/receipts.hpp"
#include "store/bundles.hpp"
#include "store/first_config.hpp"
#include "store/manifest_file.hpp"
#include "toolbox/companion_files.hpp"
#include "tree/secrets.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

constexpr std::string_view git_attributes = "*.input -text\n*.json -text\n*.sh -text\n";

void give_up(Finding& finding, const std::string& reason) {
  finding.regression = Regression::not_ready;
  finding.reason = reason;
  finding.manifest.reset();
}

/// Regressions that exist only as staged files until each has been seen to fail.
class Drafts {
 public:
  Drafts(const Services& services, const TargetConfig& target)
      : services_(services), workspace_(services.workspace), staged_(workspace_), target_(target) {}

  void add(Finding& finding, Subject& subject, const CaptureOptions& options) {
    const TestSpec test_spec{.id = finding.id,
                             .kind = finding.kind,
                             .target = finding.target,
                             .call = finding.call,
                             .signature = Secrets::of(workspace_).hide(finding.signature)};
    Manifest& manifest = finding.manifest.emplace(Manifest{test_spec, options.tags, options.refs, finding.basis});
    subject.place(manifest, finding.witness);
    manifest.witness.value().sha256 = sha256(finding.witness);
    const std::string& original = finding.originals.front();
    if (target_.keep_original && original.size() <= max_embedded_original)
      manifest.original = {sha256(original), to_base64(original)};
    try {
      const std::string test = subject.render(manifest, finding.witness, finding.pins);
      if (finding.pins) refuse_pinned_secret(workspace_, test, subject.render(manifest, finding.witness, false));
      manifest.rendered = sha256(test);
      staged_.staged[manifest.test.file] = {test};
      staged_.staged[manifest.witness.value().file] = {finding.witness};
      findings_.push_back(&finding);
    } catch (const Error& error) {
      give_up(finding, error.describe());
    }
  }

  void see_them_fail() {
    const std::vector<BoundTest> bound = services_.tools.bind(staged_, manifests_of(findings_));
    for (std::size_t i = 0; i < bound.size(); ++i) {
      Manifest& manifest = findings_[i]->manifest.value();
      manifest.binding = bound[i].binding.value_or(Binding());
      manifest.generated = manifest.binding.test_digest();
      if (!bound[i].binding)
        give_up(*findings_[i], "the generated test cannot be bound: " + bound[i].problem.describe());
    }
    fail_today(open_findings(false));
    for (Finding* finding : open_findings(true)) learn_failure(*finding);
    prove_for_their_fixes(open_findings(true));
    std::erase_if(findings_, [](const Finding* finding) { return !finding->manifest; });
  }

  /// Records the commit, and whether the bug is in it or only in uncommitted work.
  void record_commit(const Git& git) {
    const auto head = git.resolve("HEAD");
    const std::vector<Finding*> unfixed = open_findings(false);
    if (!head || unfixed.empty()) return;
    const std::vector<Claim> claims = claims_of(unfixed);
    const auto is_code = [&](const std::string& file) {
      return file != config_file && !is_regression_file(workspace_.config, file);
    };
    const bool is_dirty = std::ranges::any_of(services_.history.files_of({*head, ""}), is_code);
    const std::vector<TestRun> runs =
        is_dirty ? services_.prover.run_on(staged_, *head, claims) : std::vector<TestRun>();
    for (std::size_t i = 0; i < unfixed.size(); ++i)
      unfixed[i]->manifest.value().proof = {*head, !is_dirty || services_.prover.shows(staged_, claims[i], runs[i]),
                                            ""};
  }

  void write(Transaction& transaction) {
    for (Finding* finding : findings_) {
      try {
        write_one(transaction, *finding);
      } catch (const Obstacle& obstacle) {
        give_up(*finding, obstacle.describe());
      }
    }
    if (std::ranges::count(findings_, Regression::saved, &Finding::regression) > 0)
      write_first_config(transaction, workspace_.root, workspace_.config);
    const auto has_code = [](const Finding* finding) {
      return finding->regression == Regression::saved &&
             finding->manifest.value().test.file != finding->manifest.value().witness.value().file;
    };
    if (std::ranges::none_of(findings_, has_code)) return;
    const std::string attributes = workspace_.config.tests + "/.gitattributes";
    const std::string rules = workspace_.read(attributes).value_or("");
    if (!contains(clean_text(rules), git_attributes))
      transaction.write(attributes,
                        rules + (rules.empty() || rules.ends_with('\n') ? "" : "\n") + std::string(git_attributes));
    for (const auto& [file, text] : outdated_companions(workspace_, services_.tools, target_.name))
      transaction.write(file, text);
  }

 private:
  struct Obstacle : Error {
    using Error::Error;
  };

  [[nodiscard]] std::vector<Finding*> open_findings(bool fixed) const {
    return where(findings_,
                 [&](const Finding* finding) { return finding->manifest && finding->fixed.has_value() == fixed; });
  }

  static TestSpecs manifests_of(const std::vector<Finding*>& findings) {
    TestSpecs list;
    list.reserve(findings.size());
    for (const Finding* finding : findings) list.push_back(&finding->manifest.value());
    return list;
  }

  static std::vector<Claim> claims_of(const std::vector<Finding*>& findings) {
    std::vector<Claim> claims;
    claims.reserve(findings.size());
    for (const Finding* finding : findings)
      claims.push_back({finding->manifest.value(), finding->signature, finding->fixed.value_or(Proof())});
    return claims;
  }

  void fail_today(const std::vector<Finding*>& findings) const {
    const std::vector<TestRun> runs =
        services_.tools.run(staged_, single_jobs(staged_.config, manifests_of(findings)), {.observe = true});
    for (std::size_t i = 0; i < runs.size(); ++i) {
      Manifest& manifest = findings[i]->manifest.value();
      manifest.receipt = runs[i].seen;
      if (shows_bug(manifest, runs[i], services_.layout())) continue;
      give_up(*findings[i],
              "the generated test did not fail as the input did: " +
                  (runs[i].ended_green() ? "it passed"
                                         : verdict_of(manifest, runs[i], services_.layout()).reason.describe()));
    }
  }

  /// The input of a pinned test never fails by itself, so only that test can say how the bug shows.
  void learn_failure(Finding& finding) const {
    if (!finding.pins) return;
    Manifest& manifest = finding.manifest.value();
    const Workspace undone = staged_.trial(apply_undo(staged_, place_undo(staged_, finding.fixed.value().undo).placed));
    const TestRun run = services_.tools.run(undone, single_jobs(staged_.config, {&manifest}), {}).front();
    if (!run.failure) return give_up(finding, "the generated test did not fail without the fix");
    finding.signature = manifest.signature = Secrets::of(workspace_).hide(*run.failure);
    finding.basis = manifest.basis = manifest.signature.basis();
  }

  void prove_for_their_fixes(const std::vector<Finding*>& findings) const {
    const std::vector<Claim> claims = claims_of(findings);
    std::vector<Evidence> evidence = services_.prover.prove(staged_, claims, {.wants_undo = true});
    for (std::size_t i = 0; i < findings.size(); ++i) {
      // Later changes may have led the input past the fixed code. It failed on the old commit all the same.
      const bool is_bypassed =
          evidence[i].outcome == Evidence::Outcome::passes_without_fix && claims[i].proof.undo.empty();
      if (is_bypassed || (findings[i]->is_partly_undone && evidence[i].holds())) {
        Evidence on_commits = services_.prover.prove(staged_, {claims[i]}, {.by_undo = false}).front();
        if (is_bypassed || !on_commits.holds()) evidence[i] = std::move(on_commits);
      }
      if (!evidence[i].holds()) {
        give_up(*findings[i], explain(claims[i], evidence[i], services_.layout())
                                  .within("the generated test is not proved: ")
                                  .describe());
        continue;
      }
      findings[i]->manifest.value().proof = claims[i].proof;
      take_evidence(services_, evidence[i], findings[i]->manifest.value());
    }
  }

  void write_one(Transaction& transaction, Finding& finding) const {
    if (auto meanwhile = load_manifest(workspace_.root, workspace_.config, finding.id)) {
      finding.manifest = std::move(meanwhile);
      finding.regression = Regression::known;
      return;
    }
    Manifest& manifest = finding.manifest.value();
    const std::set<std::string> files{manifest.witness.value().file, manifest.test.file};
    for (const auto& file : files) {
      const auto present = workspace_.read(file);
      if (present && *present != staged_.staged.at(file).bytes) {
        throw Obstacle(file + " exists with other content and no manifest; pawl will not overwrite it",
                       "restore its manifest from git, or delete the file and save again");
      }
    }
    for (const auto& file : files) transaction.write(file, staged_.staged.at(file).bytes);
    manifest.record_control(finding.pins ? "pin" : "save");
    transaction.write(manifest_path(workspace_.config, manifest.id), manifest_text(manifest));
    finding.regression = Regression::saved;
  }

  const Services& services_;
  const Workspace& workspace_;
  Workspace staged_;
  const TargetConfig& target_;
  std::vector<Finding*> findings_;
};

void note_consequences(const Workspace& workspace, const Git* git, const std::vector<Finding>& findings,
                       Findings& result) {
  for (const auto& finding : findings) {
    if (finding.regression != Regression::saved) continue;
    const Manifest& manifest = finding.manifest.value();
    const std::string embedded =
        "each new manifest embeds its original input; \"keep_original\": false on a target keeps private data out";
    if (manifest.original && !is_in(embedded, result.notes)) result.notes.push_back(embedded);
    if (!manifest.proof.on_commit)
      result.notes.push_back(finding.id +
                             ": no commit is known to have this bug, so `pawl prove` will be inconclusive");
    for (const auto& file :
         {manifest.test.file, manifest.witness.value().file, manifest_path(workspace.config, finding.id)}) {
      if (git != nullptr && git->is_ignored(file))
        result.warnings.push_back(
            Error(file + " is git-ignored", "change the ignore rule, and commit the file").describe());
    }
  }
}

}  // namespace

void save_findings(const Services& services, const TargetConfig& target, std::unique_ptr<Subject> subject,
                   const CaptureOptions& options, std::vector<Finding>& findings, Findings& result) {
  if (findings.empty()) return;
  const Workspace& workspace = services.workspace;
  Drafts drafts(services, target);
  for (auto& finding : findings) {
    if (finding.status == Status::supported && finding.regression == Regression::none)
      drafts.add(finding, *subject, options);
  }
  subject.reset();
  drafts.see_them_fail();
  const Git* git = nullptr;
  try {
    git = services.history.git();
  } catch (const Error& error) {
    result.warnings.push_back(error.describe());
  }
  if (git != nullptr) drafts.record_commit(*git);

  Transaction transaction(workspace.root);
  drafts.write(transaction);
  FindingStore store(workspace.root);
  for (const auto& finding : findings) store.add(transaction, finding);
  store.flush_index(transaction);
  transaction.commit();
  append(result.warnings, store.warnings());
  note_consequences(workspace, git, findings, result);
}

}  // namespace pawl
