#include "capture/saving.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "guard/judging.hpp"
#include "guard/old_tree.hpp"
#include "store/bundles.hpp"
#include "store/manifest_file.hpp"
#include "targets/all/backends.hpp"
#include "targets/native/native_subject.hpp"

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
  Drafts(const Workspace& workspace, const TargetConfig& target)
      : workspace_(workspace), staged_(workspace), target_(target) {}

  void add(Finding& finding, Subject& subject, const Strings& tags) {
    Manifest& manifest = finding.manifest.emplace(Manifest{.id = finding.id,
                                                           .kind = finding.kind,
                                                           .target = finding.target,
                                                           .call = finding.call,
                                                           .tags = tags,
                                                           .signature = finding.signature,
                                                           .basis = finding.basis});
    subject.place(manifest);
    manifest.witness.value().sha256 = sha256(finding.witness);
    const std::string& original = finding.originals.front();
    if (target_.keep_original && original.size() <= max_embedded_original)
      manifest.original = {sha256(original), to_base64(original)};
    try {
      staged_.staged[manifest.test.file] = subject.render(manifest, finding.witness, false);
      staged_.staged[manifest.witness.value().file] = finding.witness;
      findings_.push_back(&finding);
    } catch (const Error& error) {
      give_up(finding, error.describe());
    }
  }

  void see_them_fail() {
    if (findings_.empty()) return;
    Backends backends(staged_);
    const std::vector<BoundTest> bound = backends.bind(manifests());
    for (std::size_t i = 0; i < bound.size(); ++i) {
      Manifest& manifest = findings_[i]->manifest.value();
      manifest.binding = bound[i].binding.value_or(Binding());
      manifest.generated = manifest.binding.test_digest();
    }
    const std::vector<TestRun> runs = backends.run(single_jobs(staged_, manifests()), {.observe = true});
    for (std::size_t i = 0; i < runs.size(); ++i) {
      Manifest& manifest = findings_[i]->manifest.value();
      manifest.receipt = runs[i].seen;
      if (!bound[i].binding) {
        give_up(*findings_[i], "the generated test cannot be bound: " + bound[i].problem);
      } else if (!shows_bug(manifest, runs[i])) {
        give_up(*findings_[i], "the generated test did not fail as the input did: " +
                                   (ended_green(runs[i]) ? "it passed" : judge_run(manifest, runs[i]).reason));
      }
    }
    std::erase_if(findings_, [](const Finding* finding) { return !finding->manifest; });
  }

  /// Records the commit, and whether the bug is in it or only in uncommitted work.
  void record_proof(const Git& git) {
    const auto head = git.resolve("HEAD");
    if (!head || findings_.empty()) return;
    std::vector<OldRun> runs;
    if (has_uncommitted_code(git, *head)) runs = run_on_commit(staged_, git, *head, "", manifests());
    for (std::size_t i = 0; i < findings_.size(); ++i) {
      Manifest& manifest = findings_[i]->manifest.value();
      manifest.proof = {*head, runs.empty() || shows_bug(manifest, runs[i].run), ""};
    }
  }

  void write(Transaction& transaction) {
    for (Finding* finding : findings_) {
      try {
        write_one(transaction, *finding);
      } catch (const Obstacle& obstacle) {
        give_up(*finding, obstacle.describe());
      }
    }
    if (std::ranges::none_of(findings_,
                             [](const Finding* finding) { return finding->regression == Regression::saved; }))
      return;
    const std::string attributes = workspace_.config.tests + "/.gitattributes";
    const std::string rules = workspace_.read(attributes).value_or("");
    if (!contains(clean_text(rules), git_attributes))
      transaction.write(attributes,
                        rules + (rules.empty() || rules.ends_with('\n') ? "" : "\n") + std::string(git_attributes));
    const std::string cmake = workspace_.config.tests + "/regressions.cmake";
    if (target_.kind == "native" && !workspace_.read(cmake)) transaction.write(cmake, regressions_cmake(cmake));
  }

 private:
  struct Obstacle : Error {
    using Error::Error;
  };

  [[nodiscard]] std::vector<const Manifest*> manifests() const {
    std::vector<const Manifest*> list;
    list.reserve(findings_.size());
    for (const Finding* finding : findings_) list.push_back(&finding->manifest.value());
    return list;
  }

  [[nodiscard]] bool has_uncommitted_code(const Git& git, const std::string& head) const {
    try {
      return std::ranges::any_of(git.changed_since(head), [&](const std::string& file) {
        return file != config_file && !is_regression_file(workspace_.config, file);
      });
    } catch (const Error&) {
      return true;  // With a sparse index libgit2 cannot tell, so the commit is tried.
    }
  }

  void write_one(Transaction& transaction, Finding& finding) const {
    if (auto meanwhile = load_manifest(workspace_.root, workspace_.config, finding.id)) {
      finding.manifest = std::move(meanwhile);
      finding.regression = Regression::known;
      return;
    }
    Manifest& manifest = finding.manifest.value();
    const Strings files{manifest.witness.value().file, manifest.test.file};
    for (const auto& file : files) {
      const auto present = workspace_.read(file);
      if (present && *present != staged_.staged.at(file)) {
        throw Obstacle(file + " exists with other content and no manifest; pawl will not overwrite it",
                       "restore its manifest from git, or delete the file and save again");
      }
    }
    for (const auto& file : files) transaction.write(file, staged_.staged.at(file));
    manifest.record_control("save");
    transaction.write(manifest_path(workspace_.config, manifest.id), manifest_text(manifest));
    finding.regression = Regression::saved;
  }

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

void save_findings(const Workspace& workspace, const TargetConfig& target, std::unique_ptr<Subject> subject,
                   const Strings& tags, std::vector<Finding>& findings, Findings& result) {
  if (findings.empty()) return;
  Drafts drafts(workspace, target);
  for (auto& finding : findings) {
    if (finding.status == Status::supported && finding.regression == Regression::none)
      drafts.add(finding, *subject, tags);
  }
  subject.reset();
  drafts.see_them_fail();
  std::unique_ptr<Git> git;
  try {
    git = Git::open(workspace.root);
  } catch (const Error& error) {
    result.warnings.push_back(error.describe());
  }
  if (git) drafts.record_proof(*git);

  Transaction transaction(workspace.root);
  drafts.write(transaction);
  FindingStore store(workspace.root);
  for (const auto& finding : findings) store.add(transaction, finding);
  store.flush_index(transaction);
  transaction.commit();
  append(result.warnings, store.warnings());
  note_consequences(workspace, git.get(), findings, result);
}

}  // namespace pawl
