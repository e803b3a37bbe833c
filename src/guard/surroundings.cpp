#include "guard/surroundings.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "guard/proof.hpp"
#include "store/manifest_file.hpp"
#include "targets/all/backends.hpp"
#include "targets/python/pytest_config.hpp"

namespace pawl {
namespace {

bool is_python_support(const std::string& file) {
  return file.ends_with(".py") && !is_pytest_module(file) && is_test_side(file);
}

/// The support files and settings that differ from the base's, each with its text there; "" stands for no file.
FileTexts changed_surroundings(const Workspace& workspace, const Git& git, const std::string& base) {
  std::set<std::string> files;
  for (const auto& file : workspace.files()) {
    if (is_python_support(file) || is_pytest_config(file)) files.insert(file);
  }
  for (const auto& [file, blob] : git.files(base)) {
    if (fs::path(file).filename() == "conftest.py") files.insert(file);
  }
  FileTexts changed;
  for (const auto& file : files) {
    if (fs::is_symlink(workspace.root / file)) continue;
    const auto meaning = [&](const std::string& text) {
      return file.ends_with(".py") ? clean_text(text) : pytest_section(text);
    };
    std::string before = git.read(base, file).value_or("");
    if (meaning(before) != meaning(workspace.read(file).value_or(""))) changed[file] = std::move(before);
  }
  return changed;
}

}  // namespace

void check_surroundings(const Workspace& workspace, Inspection& inspection) {
  std::vector<Inspected*> entries;
  for (auto& entry : inspection.entries) {
    const bool ran = entry.row.judgement.verdict == Verdict::passed && entry.manifest.value().kind == "python";
    if (ran && !entry.is_new && entry.row.unproven.empty()) entries.push_back(&entry);
  }
  if (entries.empty() || inspection.base.empty()) return;
  const FileTexts before = changed_surroundings(workspace, *inspection.git, inspection.base);
  if (before.empty()) return;

  Workspace today = workspace;
  for (const auto& [file, text] : before) today.staged[file] = workspace.read(file).value_or("");
  std::vector<Manifest> trials;
  for (const Inspected* entry : entries) {
    // What a binding lists is what is laid on the old code.
    Manifest& trial = trials.emplace_back(entry->manifest.value());
    for (const auto& [file, text] : before) {
      if (file.ends_with(".py")) trial.binding.files[file] = "";
    }
  }
  const std::vector<Proven> proofs = fail_on_buggy_commits(today, inspection.git.get(), addresses_of(trials));
  std::vector<Inspected*> blind;
  std::vector<const Manifest*> controls;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (proofs[i].judgement.verdict != Verdict::not_proven) continue;
    blind.push_back(entries[i]);
    std::erase_if(trials[i].binding.files,
                  [&](const auto& file) { return before.contains(file.first) && before.at(file.first).empty(); });
    controls.push_back(&trials[i]);
  }

  // A bug in a dependency, for one, is gone from old commits too. Only a proof that held at the base can be lost.
  Workspace at_base = workspace;
  at_base.staged = before;
  const std::vector<Proven> earlier = fail_on_buggy_commits(at_base, inspection.git.get(), controls);
  for (std::size_t i = 0; i < blind.size(); ++i) {
    if (!earlier[i].holds()) continue;
    blind[i]->judge(Verdict::weakened,
                    Error(fmt::format("the change to {} hides the bug: with it, the test passes on the buggy commit {}",
                                      shorten(join(keys_of(before), ", "), 300), short_commit(earlier[i].commit)),
                          fmt::format("keep the change away from this test, or accept it with `pawl rebind {} "
                                      "--unproven --reason ...`",
                                      blind[i]->row.id))
                        .describe());
  }
}

}  // namespace pawl
