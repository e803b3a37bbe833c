#include "proof/old_trees.hpp"

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "proof/changes.hpp"
#include "store/manifest_file.hpp"
#include "toolbox/data_files.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

void use_build_settings(const Config& old, Config& config) {
  for (const auto& [name, was] : old.targets) {
    const auto found = config.targets.find(name);
    if (found != config.targets.end()) found->second.take_build_settings(was);
  }
}

/// What turns the tree of the context, which may itself differ from the checkout, into `commit`.
Overlay way_to(const ProofContext& context, const std::string& commit) {
  const Overlay& staged = context.tree.staged;
  Overlay overlay = context.history.overlay_of(commit);
  for (const auto& [file, state] : staged) {
    if (!commit.empty() && !overlay.contains(file) && !is_regression_file(context.tree.config, file))
      overlay[file] = context.history.state("", file);
  }
  std::erase_if(overlay,
                [&](const auto& file) { return staged.contains(file.first) && staged.at(file.first) == file.second; });
  return overlay;
}

bool is_absent(const Overlay& overlay, const std::string& file) {
  return overlay.contains(file) && overlay.at(file).kind == FileState::Kind::absent;
}

}  // namespace

OldTrees::OldTrees(const ProofContext& context, const Change& change)
    : context_(context),
      change_(change),
      before_(way_to(context, change.before)),
      after_(change.after == change.before ? before_ : way_to(context, change.after)) {}

void OldTrees::lay_support(Overlay& overlay, const Claim& first, FromToday from_today) const {
  const Workspace& today = context_.tree;
  const Framework& framework = context_.framework(first);
  const bool builds = framework.builds(today.config, first.test);
  const bool takes_build = from_today == FromToday::fixs_build || from_today == FromToday::todays_build;
  Strings files = keys_of(before_);
  append(files, keys_of(after_));
  for (const auto& file : files) {
    const bool is_test_side = today.config.layout.is_test_side(file);
    const bool is_code = context_.tools.language_of(file) != nullptr;
    const bool says_how_to_build = framework.is_build_file(today, first.test, file);
    const bool is_build_file = takes_build && says_how_to_build;
    const bool is_younger = is_absent(before_, file) && (change_.after.empty() || is_absent(after_, file));
    // Without its data, a test would fail for that reason and seem to see the bug.
    const bool is_data = is_test_side ? !is_code || !builds : is_test_data(today.config, file);
    // Today's tools may insist on a file that the project did not have yet, as Go does on go.mod.
    const bool is_support = is_data || (says_how_to_build && !is_code && from_today != FromToday::old_runner);
    if (from_today == FromToday::todays_build ? is_test_side || is_build_file || is_younger
                                              : is_younger && is_support) {
      overlay.erase(file);
    } else if (is_build_file || (is_test_side && from_today != FromToday::old_runner && first.test.adopted()) ||
               (takes_build && builds && is_code && is_absent(before_, file))) {
      overlay.erase(file);
      if (after_.contains(file)) overlay[file] = after_.at(file);
    }
  }
}

void OldTrees::follow_renames(Overlay& overlay, const Overlay& commits) const {
  const Workspace& today = context_.tree;
  const auto is_product = [&](const std::string& file) {
    return !today.config.layout.is_test_side(file) && context_.tools.language_of(file) != nullptr;
  };
  Overlay gone;
  for (const auto& [file, state] : commits) {
    if (is_product(file) && !today.state(file).is_file()) gone[file] = state;
  }
  for (const auto& file : gone.empty() ? Strings() : keys_of(commits)) {
    if (!is_absent(commits, file) || is_absent(overlay, file) || !is_product(file)) continue;
    const std::string laid = (overlay.contains(file) ? overlay[file] : today.state(file)).bytes;
    if (auto old = before_rename(file, laid, gone)) overlay[file] = std::move(*old);
  }
}

void OldTrees::withhold_fixes(Overlay& overlay, const Overlay& commits, const Claims& claims) const {
  for (const Claim* claim : claims) {
    for (const auto& placed : place_undo(context_.tree, claim->proof.undo).placed) {
      if (placed.hunk.scope == Hunk::Scope::lines && is_absent(commits, placed.hunk.file))
        overlay.try_emplace(placed.hunk.file, FileState::absent());
    }
  }
}

void OldTrees::lay_runner_files(Overlay& overlay, const Claim& one) const {
  const TestReader& reader = context_.reader(one);
  for (const auto& file : reader.runner_files(one.test.test)) {
    // A file that holds more than the runner's settings stays the commit's own unless those differ.
    const auto meaning = [&](const FileState& state) { return reader.runner_settings(state.bytes); };
    if (overlay.contains(file) && (context_.tree.config.layout.is_test_side(file) ||
                                   meaning(overlay[file]) != meaning(context_.tree.state(file))))
      overlay.erase(file);
  }
}

Workspace OldTrees::make(const Overlay& commits, const std::string& commit, const Claims& claims,
                         FromToday from_today) const {
  const Workspace& today = context_.tree;
  Overlay overlay = commits;
  lay_support(overlay, *claims.front(), from_today);
  follow_renames(overlay, commits);
  if (from_today == FromToday::todays_build) withhold_fixes(overlay, commits, claims);
  Workspace old = today.trial();
  Overlay shared_files;
  bool keeps_settings = from_today != FromToday::old_runner || commit.empty();
  for (const Claim* one : claims) {
    const TestSpec& test = one->test;
    const FileState old_file =
        commits.contains(test.test.file) ? commits.at(test.test.file) : today.state(test.test.file);
    const Strings runner_files = context_.reader(*one).runner_files(test.test);
    if (from_today != FromToday::old_runner) lay_runner_files(overlay, *one);
    for (const auto& [file, hash] : test.binding.files) {
      if (from_today != FromToday::old_runner || !is_in(file, runner_files)) overlay.erase(file);
    }
    for (const auto& file : one->changed) overlay.erase(file);
    keeps_settings = keeps_settings || is_in(config_file, one->changed);
    overlay.erase(test.test.file);
    if (test.witness) overlay.erase(test.witness->file);
    if (from_today != FromToday::whole_files && test.adopted()) {
      // Where there is nothing to cut, this is the tree that was tried already.
      std::string alone = context_.reader(*one).isolate(today, test.test);
      if (alone != today.state(test.test.file).bytes) overlay[test.test.file] = {std::move(alone)};
    }
    const FileState laid = overlay.contains(test.test.file) ? overlay[test.test.file] : today.state(test.test.file);
    if (const auto shared = context_.reader(*one).with_tests_of(test.test.file, old_file.bytes, laid.bytes))
      shared_files[test.test.file] = old_file.is_file() ? FileState{*shared} : old_file;
  }
  for (const auto& [file, state] : shared_files) overlay[file] = state;
  if (!keeps_settings) use_build_settings(context_.history.config_at(commit).value_or(Config()), old.config);
  return old.trial(overlay);
}

void try_old_trees(
    const OldTrees& trees, const Claims& claims,
    const std::function<Claims(const Claims& open, FromToday from_today, const Workspace& before)>& attempt) {
  const Workspace first = trees.before(claims, FromToday::whole_files);
  const Claims rest = attempt(claims, FromToday::whole_files, first);
  // What one hand-written test needs of newer code must not keep its neighbours from running.
  for (const auto& group :
       group_by(rest, [](const Claim* one) { return one->test.adopted() ? one->test.test : TestRef(); })) {
    Claims open = pick(rest, group.second);
    std::vector<Overlay> tried{first.staged};
    for (const FromToday from_today :
         {FromToday::isolated, FromToday::fixs_build, FromToday::todays_build, FromToday::old_runner}) {
      if (open.empty()) break;
      const Workspace before = trees.before(open, from_today);
      const auto has_other_settings = [&](auto entry) {
        return entry.second.take_build_settings(first.config.target(entry.first));
      };
      if (is_in(before.staged, tried) && std::ranges::none_of(before.config.targets, has_other_settings)) continue;
      tried.push_back(before.staged);
      open = attempt(open, from_today, before);
    }
  }
}

}  // namespace pawl
