#include "verify/claims.hpp"

#include "base/grouping.hpp"
#include "check/changed_tests.hpp"
#include "check/hand_written.hpp"
#include "check/manifest_history.hpp"
#include "proof/earlier_tree.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

/// The commit that brought each entry's manifest as it is, by its file.
std::map<std::string, std::string> accepting_commits(const Services& services,
                                                     const std::vector<const Inspected*>& entries) {
  GitFiles blobs;
  for (const Inspected* entry : entries) blobs[entry->file] = entry->blob;
  try {
    const Git* git = services.history.git();
    if (git == nullptr) return {};
    auto commits = find_accepting_commits(*git, services.config().manifests, blobs);
    // The branch that a merge brought may have gone on to edit the test.
    for (const Inspected* entry : entries) {
      std::string& commit = commits[entry->file];
      if (commit.empty() || git->parents(commit).size() < 2 || (!entry->today && !is_gone(*entry))) continue;
      const auto has_it = [&](const std::string& one) { return git->blob_at(one, entry->file) == entry->blob; };
      commit = services.history.commit_that_added(has_it).value_or(commit);
    }
    return commits;
  } catch (const Error&) {
    return {};  // The static check has said why the repository cannot be read.
  }
}

/// Today's product with the tests of earlier commits.
class EarlierBindings {
 public:
  EarlierBindings(const Services& services, TestSpecs tests) : services_(services), tests_(std::move(tests)) {}

  /// Null if this clone cannot make it.
  const EarlierTree* tree(const std::string& commit) {
    const auto [tree, is_new] = trees_.try_emplace(commit);
    try {
      if (is_new && !commit.empty())
        tree->second = earlier_tree(services_.workspace, services_.tools, services_.history, commit, tests_);
    } catch (const Error&) {
      return nullptr;
    }
    return tree->second ? &*tree->second : nullptr;
  }

  /// Whether `commit` has the test as its manifest binds it. In a shallow clone the oldest may have an edit already.
  bool has_as_bound(const std::string& commit, const TestSpec& test) {
    Overlay then;
    try {
      for (const auto& file : keys_of(test.binding.files)) then[file] = services_.history.state(commit, file);
    } catch (const Error&) {
      return false;
    }
    return is_bound_alike(then, test, test.binding);
  }

  /// Whether `old`, as `commit` has it, is today's test once it has followed the renames since.
  bool only_follows_renames(const std::string& commit, TestSpec old, const TestSpec& today) {
    const EarlierTree* then = tree(commit);
    if (then == nullptr || old.witness != today.witness) return false;
    old.test.name = renamed(old.test.name, then->names);
    return is_bound_alike(then->files, old, today.binding);
  }

 private:
  [[nodiscard]] bool is_bound_alike(const Overlay& files, TestSpec test, const Binding& other) const {
    test.binding.files.clear();
    const auto bound = services_.tools.bind(services_.workspace.trial(files), {&test}).front().binding;
    return bound && bound->differences(other).empty();
  }

  const Services& services_;
  TestSpecs tests_;
  std::map<std::string, std::optional<EarlierTree>> trees_;
};

/// The tests that were added or edited since `commit`. Without one, all that stand in the file of a test that is gone.
std::vector<TestSpec> tests_since(const Services& services, const std::string& commit, const TestRef& gone) {
  std::vector<TestRef> tests;
  try {
    if (!commit.empty()) {
      tests = find_added_tests(services, commit);
      for (const auto& test : find_changed_tests(services, {commit, ""}).tests) {
        if (!is_in(test.place, tests)) tests.push_back(test.place);
      }
    } else if (const auto text = gone.file.empty() ? std::nullopt : services.workspace.read(gone.file)) {
      for (const auto& test : services.tools.list_tests(gone.file, *text)) tests.push_back({gone.file, test.name});
    }
  } catch (const Error&) {
    return {};  // What this clone cannot read cannot answer.
  }
  return bind_tests(services, tests);
}

Claim claim_for(const Services& services, const Inspected& entry, const std::string& accepted, EarlierBindings& past) {
  const Manifest& manifest = entry.manifest.value();
  const Manifest& recorded = entry.earlier.empty() ? manifest : entry.earlier.front().test;
  Claim claim{.test = entry.current(), .bug = recorded.signature, .proof = manifest.proof, .accepted = accepted};
  if (claim.proof.undo.empty()) claim.proof.undo = recorded.proof.undo;
  if (claim.proof.symptoms.empty()) claim.proof.symptoms = recorded.proof.symptoms;
  claim.is_gone = is_gone(entry);
  const bool differs = entry.today || claim.is_gone;
  const bool has_accepted = !accepted.empty() && (!differs || past.has_as_bound(accepted, manifest));
  if (!entry.earlier.empty()) claim.earlier.push_back(entry.earlier.front());
  if (claim.earlier.empty() && !entry.since.empty()) claim.earlier.push_back({entry.since, manifest});
  if (has_accepted && accepted != entry.since) claim.earlier.push_back({accepted, manifest});

  claim.has_accepted_test = has_accepted;
  const bool is_rebound = recorded.binding.parts != manifest.binding.parts || recorded.test != manifest.test ||
                          recorded.witness != manifest.witness;
  const bool is_changed = entry.today && !(has_accepted && past.only_follows_renames(accepted, manifest, claim.test));
  claim.is_edited = is_changed || is_rebound;
  claim.may_lose_checks = is_rebound && !is_changed && manifest.current_control() != nullptr;
  claim.is_newly_edited = is_rebound || (is_changed && !past.only_follows_renames(entry.since, claim.test, claim.test));
  if (!claim.earlier.empty()) {
    const EarlierTree* base = past.tree(claim.earlier.front().commit);
    // What cannot be read counts as changed.
    claim.changed = base == nullptr ? Strings{claim.test.test.file} : keys_of(base->files);
  }
  claim.is_worth_old_commits = claim.is_edited || !claim.changed.empty() || entry.verdict() == Verdict::redirected;
  claim.is_as_proved = !differs && !is_rebound && claim.changed.empty() && entry.row.unproven.empty();
  if (services.config().on_edit == OnEdit::prove || claim.is_gone) {
    claim.newer_tests = [services, since = has_accepted ? accepted : "",
                         gone = claim.is_gone ? manifest.test : TestRef()] {
      return tests_since(services, since, gone);
    };
  }
  if (entry.green) claim.green = *entry.green;
  return claim;
}

}  // namespace

std::vector<Claim> claims_for(const Services& services, const std::vector<const Inspected*>& entries) {
  auto accepted = accepting_commits(services, entries);
  TestSpecs tests;
  for (const Inspected* entry : entries) tests.push_back(&entry->current());
  EarlierBindings past(services, tests);
  std::vector<Claim> claims;
  claims.reserve(entries.size());
  for (const Inspected* entry : entries) claims.push_back(claim_for(services, *entry, accepted[entry->file], past));
  return claims;
}

bool is_gone(const Inspected& entry) { return entry.manifest && entry.verdict() == Verdict::missing; }

void hand_over(Inspected& entry, const TestSpec& successor) {
  Manifest& today = entry.today ? *entry.today : entry.today.emplace(entry.manifest.value());
  std::tie(today.framework, today.test, today.binding) =
      std::tie(successor.framework, successor.test, successor.binding);
  entry.green.reset();
  entry.row.successor = entry.row.test = today.test;
  entry.row.title = today.test.label();
  entry.judge(Verdict::edited, entry.row.judgement.reason);
}

}  // namespace pawl
