#include "verify/successors.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "check/changed_tests.hpp"
#include "check/hand_written.hpp"
#include "undo/undo.hpp"
#include "verify/claims.hpp"

namespace pawl {
namespace {

/// The likeliest first: those in the old test's file, then those whose names start alike.
TestSpecs rank(TestSpecs candidates, const TestSpec& gone) {
  std::erase_if(candidates, [&](const TestSpec* one) { return one->kind != gone.kind || one->binding.parts.empty(); });
  std::ranges::stable_sort(candidates, std::greater(), [&](const TestSpec* one) {
    const auto shared = std::ranges::mismatch(one->test.name, gone.test.name).in1 - one->test.name.begin();
    return std::pair(one->test.file == gone.test.file, shared);
  });
  return candidates;
}

bool is_defined_at(const Services& services, const std::string& commit, const TestSpec& test) {
  const auto text = commit.empty() ? std::nullopt : services.history.git()->read(commit, test.test.file);
  return text &&
         (!test.adopted() || services.tools.reader(test).find_definition(*text, test.test) != std::string::npos);
}

/// The tests that were added or edited since `commit`. Without the history, all that stand where the lost one stood.
std::vector<TestRef> tests_since(const Services& services, const std::string& commit, const TestSpec& gone) {
  std::vector<TestRef> tests;
  try {
    if (is_defined_at(services, commit, gone)) {
      for (const auto& test : find_changed_tests(services, {commit, ""}).tests) tests.push_back(test.place);
    } else if (gone.adopted()) {
      for (const auto& test :
           services.tools.list_tests(gone.test.file, services.workspace.read(gone.test.file).value_or("")))
        tests.push_back({gone.test.file, test.name});
    }
  } catch (const Error&) {
    return {};  // The verdict is red already.
  }
  return tests;
}

/// The first of the candidates that has all the symptoms, or for a generated test the bug.
std::optional<TestSpec> find_successor(const Services& services, const std::vector<TestSpec>& candidates,
                                       const TestSpec& gone) {
  constexpr std::size_t max_tried = 200;
  std::vector<Claim> claims;
  for (const TestSpec* candidate : rank(addresses_of(candidates), gone)) {
    if (claims.size() == max_tried) break;
    Claim& claim = claims.emplace_back(Claim{*candidate, gone.signature, gone.proof});
    claim.test.receipt.detector = gone.receipt.detector;
    claim.test.time_limit = gone.time_limit;
    claim.is_edited = true;
  }
  // Most candidates pass with the undo, which needs no second look.
  Workspace once = services.workspace;
  once.config.replays = 1;
  const std::vector<Evidence> evidence = services.prover.prove(once, claims, {});
  const auto proved = std::ranges::find_if(evidence, &Evidence::holds);
  return proved == evidence.end() ? std::nullopt : std::optional(claims[proved - evidence.begin()].test);
}

/// The same on the commit that took the test away, since the undo may have stopped fitting after that.
std::optional<TestSpec> find_earlier_successor(const Services& services, const std::vector<TestSpec>& candidates,
                                               const TestSpec& gone) {
  if (candidates.empty() || place_undo(services.workspace, gone.proof.undo).is_exact()) return std::nullopt;
  try {
    const auto commit =
        services.history.commit_that_added([&](const std::string& one) { return !is_defined_at(services, one, gone); });
    if (!commit) return std::nullopt;
    const Workspace then = services.workspace.trial(services.history.overlay_of(*commit));
    return find_successor({then, services.tools, services.history, services.prover}, candidates, gone);
  } catch (const Error&) {
    return std::nullopt;  // This clone cannot make that commit.
  }
}

const Manifest& recorded(const Inspected& entry) {
  return entry.earlier.empty() ? entry.manifest.value() : entry.earlier.front().test;
}

void hand_over(Inspected& entry, const TestSpec& successor, const std::string& history) {
  Manifest& today = entry.today ? *entry.today : entry.today.emplace(entry.manifest.value());
  std::tie(today.framework, today.test, today.binding) =
      std::tie(successor.framework, successor.test, successor.binding);
  entry.green.reset();
  entry.row.successor = entry.row.test = today.test;
  entry.row.title = today.test.label();
  entry.judge(Verdict::edited, fmt::format("{}\n{} catches the same bug", history, today.test.label()));
}

}  // namespace

void find_successors(const Services& services, const std::string& base, std::vector<Inspected>& entries) {
  for (auto& entry : entries) {
    if (!entry.manifest || entry.verdict() != Verdict::missing) continue;
    const Manifest& gone = recorded(entry);
    const bool is_at_base = is_defined_at(services, base, gone);
    const std::string since = is_at_base ? base : accepting_commits(services, {&entry})[entry.file];
    const std::vector<TestSpec> candidates = bind_tests(services, tests_since(services, since, gone));
    auto successor = find_successor(services, candidates, gone);
    if (!successor && !is_at_base && !base.empty()) successor = find_earlier_successor(services, candidates, gone);
    if (!successor) continue;
    Reason& reason = entry.row.judgement.reason;
    if (gone.adopted()) {
      hand_over(entry, *successor, reason.text);
      continue;
    }
    entry.row.successor = successor->test;
    reason.text += fmt::format("\n{} catches the same bug", successor->test.label());
    reason.next = fmt::format("run `pawl retire {} --superseded-by {} --reason ...`", gone.id,
                              shell_quote(successor->test.label()));
  }
}

std::vector<Inspected*> follow_split_tests(const Services& services, std::vector<Inspected>& entries) {
  std::vector<Inspected*> followed;
  for (auto& entry : entries) {
    const Cause cause = entry.row.judgement.reason.cause;
    if (!entry.today || !entry.today->adopted() || (cause != Cause::symptom_lost && cause != Cause::passes_without_fix))
      continue;
    const Manifest& whole = recorded(entry);
    const std::string since = accepting_commits(services, {&entry})[entry.file];
    if (!is_defined_at(services, since, whole)) continue;
    const auto successor = find_successor(services, bind_tests(services, find_added_tests(services, since)), whole);
    if (!successor) continue;
    hand_over(entry, *successor, whole.test.label() + " was split");
    followed.push_back(&entry);
  }
  return followed;
}

}  // namespace pawl
