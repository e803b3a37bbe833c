#include "guard/retire.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "guard/hand_written.hpp"
#include "guard/inspection.hpp"
#include "guard/judging.hpp"
#include "guard/proof.hpp"
#include "guard/prove.hpp"
#include "store/bundles.hpp"
#include "store/manifest_file.hpp"
#include "targets/all/backends.hpp"

namespace pawl {
namespace {

Manifest find_successor(const Workspace& workspace, const std::string& name) {
  if (contains(name, "::")) return bind_hand_written(workspace, {name}).at(0);
  const Inspected entry = inspect_manifests(workspace, manifests_named(workspace, {name})).front();
  if (!entry.intact())
    throw Error(
        fmt::format("{} is {}, so it can supersede nothing", entry.row.id, to_string(entry.row.judgement.verdict)),
        "name an intact regression");
  return entry.manifest.value();
}

/// Whether `successor` notices the bug of `retiring`: it fails there with that bug, or in an assertion of its own.
Judgement try_successor(const Workspace& workspace, const Manifest& retiring, const Manifest& successor) {
  if (successor.test == retiring.test) throw Error("a regression cannot supersede itself", "name another test");
  Manifest trial = successor;
  trial.id = retiring.id;
  trial.proof = retiring.proof;
  trial.signature = {};
  const Proven proof = fail_on_buggy_commits(workspace, Git::open(workspace.root).get(), {&trial}).front();
  if (!proof.holds()) return proof.judgement;
  trial.signature = proof.red.run.failure.value();
  const bool fails_itself =
      trial.adopted() && (trial.signature.file == trial.test.file || is_test_side(trial.signature.file));
  if (!fails_itself && !retiring.is_bug(trial.signature)) {
    return {Verdict::not_proven, "on the buggy commit it fails with another bug: " + trial.signature.headline()};
  }
  const Judgement today = judge_run(trial, settle_receipts(workspace, {&trial}, {proof.red}).front());
  return today.verdict == Verdict::passed ? proof.judgement
                                          : Judgement{today.verdict, "it does not pass today: " + today.reason};
}

/// Whether the generated file holds tests that someone added, which are not pawl's to delete.
bool is_shared(const Workspace& workspace, const Manifest& manifest) {
  try {
    const Strings tests = Backends(workspace)[manifest.kind].list_tests(manifest.test.file);
    return std::ranges::any_of(tests, [&](const std::string& name) { return name != manifest.test.name; });
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

Report retire_regression(const Workspace& workspace, const std::string& prefix, const std::string& reason,
                         const std::string& superseded_by) {
  if (trim(reason).empty())
    throw Error("retiring a regression needs a reason", "say why it is no longer needed, with --reason");
  finish_interrupted_write(workspace.root);
  const std::string file = manifests_named(workspace, {prefix}).front();
  const std::string id = fs::path(file).stem();
  Manifest manifest = load_manifest(workspace.root, workspace.config, id).value();
  Report report{.command = "retire"};
  Retirement retirement{std::string(trim(reason)), timestamp(), ""};
  if (!superseded_by.empty() && !manifest.retired) {
    const Manifest successor = find_successor(workspace, superseded_by);
    retirement.superseded_by = contains(superseded_by, "::") ? successor.test.label() : successor.id;
    if (const Judgement judgement = try_successor(workspace, manifest, successor);
        judgement.verdict != Verdict::proven) {
      const std::string cause =
          fmt::format("not retired, because {} does not cover it: {}", retirement.superseded_by, judgement.reason);
      report.rows.push_back(Row::of(manifest, file, {judgement.verdict, cause}));
      return report;
    }
  }

  const bool keeps_test = manifest.adopted() || is_shared(workspace, manifest);
  Transaction transaction(workspace.root);
  manifest = load_manifest(workspace.root, workspace.config, id).value();
  FindingStore store(workspace.root);
  if (!manifest.retired) {
    manifest.retired = retirement;
    transaction.write(file, manifest_text(manifest));
    // A manifest can name any file, so only those that bear the finding's ID are deleted.
    for (const auto& own : keeps_test ? Strings() : Strings{manifest.test.file, manifest.witness.value().file}) {
      if (contains(own, id.substr(4))) transaction.remove(own);
    }
    if (keeps_test) report.notes.push_back(manifest.test.label() + " stays where it is, unguarded");
    store.record(transaction, id, "retire", {Verdict::retired, retirement.reason});
  }
  store.flush_index(transaction);
  transaction.commit();
  report.warnings = store.warnings();
  report.rows.push_back(Row::of(manifest, file, {Verdict::retired, manifest.retired.value().describe()}));
  return report;
}

}  // namespace pawl
