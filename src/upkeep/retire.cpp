#include "upkeep/retire.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "check/base_commit.hpp"
#include "check/hand_written.hpp"
#include "check/inspection.hpp"
#include "check/manifest_history.hpp"
#include "store/bundles.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

/// One that was deleted, as by a revert, comes back from the history.
Manifest find_manifest(const Services& services, const std::string& prefix) {
  const Workspace& workspace = services.workspace;
  const std::string& folder = workspace.config.manifests;
  Strings ids = manifest_paths(workspace.root, workspace.config);
  std::map<std::string, LostManifest> lost;
  const Git* git = services.history.git();
  if (const auto head = git == nullptr ? std::nullopt : git->resolve("HEAD")) {
    for (const auto& start : {find_base(*git, "").commit.value_or(*head), *head}) {
      lost.merge(find_lost_manifests(*git, start, folder));
      for (const auto& [file, blob] : git->files(start, folder)) lost[fs::path(file).stem()] = {start, file, blob};
    }
  }
  for (auto& id : ids) id = fs::path(id).stem();
  append(ids, keys_of(lost));
  const std::string id = resolve_id(prefix, ids);
  if (auto manifest = load_manifest(workspace.root, workspace.config, id)) return *manifest;
  return parse_manifest(git->read_blob(lost.at(id).blob).value_or(""), lost.at(id).file);
}

TestSpec find_successor(const Services& services, const std::string& name) {
  if (contains(name, "::")) return bind_hand_written(services, {name}).at(0);
  const Inspected entry = inspect_manifests(services, manifests_named(services.workspace, {name})).front();
  if (!entry.intact())
    throw Error(
        fmt::format("{} is {}, so it can supersede nothing", entry.row.id, to_string(entry.row.judgement.verdict)),
        "name an intact regression");
  return entry.manifest.value();
}

/// Whether `successor` notices the bug of `retiring`: it fails there with that bug, or in an assertion of its own.
Judgement try_successor(const Services& services, const Manifest& retiring, const TestSpec& successor) {
  if (successor.test == retiring.test) throw Error("a regression cannot supersede itself", "name another test");
  Claim claim{.test = successor, .bug = retiring.signature, .proof = retiring.proof, .any_assertion = true};
  claim.test.id = retiring.id;
  const Evidence evidence = services.prover.prove(services.workspace, {claim}, {}).front();
  Judgement judgement = verdict_of(claim, evidence, services.layout());
  if (evidence.outcome == Evidence::Outcome::another_bug) judgement.verdict = Verdict::not_proven;
  return judgement;
}

/// Whether the generated test or its witness is neither as pawl wrote it nor as HEAD has it.
bool has_uncommitted_edit(const Services& services, const Manifest& manifest) {
  const Git* git = services.history.git();
  const auto head = git == nullptr ? std::nullopt : git->resolve("HEAD");
  const auto is_edited = [&](const std::string& file, const std::string& written) {
    const auto text = services.workspace.read(file);
    if (!text || sha256(*text) == written || sha256(clean_text(*text)) == written) return false;
    return !head || git->checked_out(*head, file).bytes != *text;
  };
  const auto bound = manifest.binding.files.find(manifest.test.file);
  const bool is_bound_as_written =
      manifest.rendered.empty() && manifest.controls.size() == 1 && bound != manifest.binding.files.end();
  return is_edited(manifest.test.file, is_bound_as_written ? bound->second : manifest.rendered) ||
         is_edited(manifest.witness.value().file, manifest.witness.value().sha256);
}

/// Whether the generated file holds tests that someone added, which are not pawl's to delete.
bool is_shared(const Services& services, const Manifest& manifest) {
  try {
    const std::string text = services.workspace.read(manifest.test.file).value_or("");
    const auto tests = services.tools.reader(manifest).list_tests(manifest.test.file, text);
    return std::ranges::any_of(
        tests, [&](const ListedTest& test) { return test.name != manifest.test.name && manifest.framework.empty(); });
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

Report retire_regression(const Services& services, const std::string& prefix, const std::string& reason,
                         const std::string& superseded_by) {
  const Workspace& workspace = services.workspace;
  if (trim(reason).empty())
    throw Error("retiring a regression needs a reason", "say why it is no longer needed, with --reason");
  finish_interrupted_write(workspace.root);
  Manifest manifest = find_manifest(services, prefix);
  const std::string id = manifest.id;
  const std::string file = manifest_path(workspace.config, id);
  Report report{.command = "retire"};
  Retirement retirement{std::string(trim(reason)), timestamp(), ""};
  if (!superseded_by.empty() && !manifest.retired) {
    const TestSpec successor = find_successor(services, superseded_by);
    retirement.superseded_by = contains(superseded_by, "::") ? successor.test.label() : successor.id;
    if (const Judgement judgement = try_successor(services, manifest, successor);
        judgement.verdict != Verdict::proven) {
      const Reason cause =
          judgement.reason.within(fmt::format("not retired, because {} does not cover it: ", retirement.superseded_by));
      report.rows.push_back(Row::of(manifest, file, {judgement.verdict, cause}));
      return report;
    }
  }

  Transaction transaction(workspace.root);
  const bool is_edited = !manifest.adopted() && has_uncommitted_edit(services, manifest);
  const bool keeps_test = manifest.adopted() || is_edited || is_shared(services, manifest);
  manifest = load_manifest(workspace.root, workspace.config, id).value_or(manifest);
  FindingStore store(workspace.root);
  if (!manifest.retired) {
    manifest.retired = retirement;
    transaction.write(file, manifest_text(manifest));
    // A manifest can name any file, so only those that bear the finding's ID are deleted.
    for (const auto& own : keeps_test ? Strings() : Strings{manifest.test.file, manifest.witness.value().file}) {
      if (contains(own, id.substr(4))) transaction.remove(own);
    }
    if (keeps_test && fs::exists(workspace.root / manifest.test.file))
      report.notes.push_back(manifest.test.label() + " stays where it is, unguarded" +
                             (is_edited ? ", because it has edits that no commit holds" : ""));
    store.record(transaction, id, "retire", {Verdict::retired, retirement.reason});
  }
  store.flush_index(transaction);
  transaction.commit();
  report.warnings = store.warnings();
  report.rows.push_back(Row::of(manifest, file, {Verdict::retired, manifest.retired.value().describe()}));
  return report;
}

}  // namespace pawl
