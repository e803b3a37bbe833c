#include "verify/successors.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "check/changed_tests.hpp"
#include "check/hand_written.hpp"
#include "verify/claims.hpp"

namespace pawl {
namespace {

/// The likeliest first: those in the old test's file, then those whose names start alike.
std::vector<const Manifest*> rank(std::vector<const Manifest*> candidates, const Manifest& gone) {
  std::erase_if(candidates, [&](const Manifest* one) { return one->kind != gone.kind || one->binding.parts.empty(); });
  std::ranges::stable_sort(candidates, std::greater(), [&](const Manifest* one) {
    const auto shared = std::ranges::mismatch(one->test.name, gone.test.name).in1 - one->test.name.begin();
    return std::pair(one->test.file == gone.test.file, shared);
  });
  return candidates;
}

/// The tests that were added or edited since `commit`. Without the history, all that stand where the lost one stood.
std::vector<TestRef> tests_since(const Services& services, const std::string& commit, const Manifest& gone) {
  std::vector<TestRef> tests;
  try {
    const auto text = commit.empty() ? std::nullopt : services.history.git()->read(commit, gone.test.file);
    if (text &&
        (!gone.adopted() || services.tools.reader(gone).find_definition(*text, gone.test) != std::string::npos)) {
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
std::optional<Manifest> find_successor(const Services& services, const std::vector<Manifest>& candidates,
                                       const Manifest& gone) {
  constexpr std::size_t max_tried = 200;
  std::vector<Claim> claims;
  for (const Manifest* candidate : rank(addresses_of(candidates), gone)) {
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

}  // namespace

void find_successors(const Services& services, const std::string& base, std::vector<Inspected>& entries) {
  for (auto& entry : entries) {
    if (!entry.manifest || entry.verdict() != Verdict::missing) continue;
    const Manifest& gone = entry.earlier.empty() ? entry.manifest.value() : entry.earlier.front().test;
    const auto text = base.empty() ? std::nullopt : services.history.git()->read(base, gone.test.file);
    const bool is_at_base =
        text && (!gone.adopted() || services.tools.reader(gone).find_definition(*text, gone.test) != std::string::npos);
    const std::string since = is_at_base ? base : accepting_commits(services, {&entry})[entry.file];
    const auto successor = find_successor(services, bind_tests(services, tests_since(services, since, gone)), gone);
    if (!successor) continue;
    entry.row.successor = successor->test;
    Reason reason = entry.row.judgement.reason;
    reason.text += fmt::format("\n{} catches the same bug", successor->test.label());
    if (!gone.adopted()) {
      reason.next = fmt::format("run `pawl retire {} --superseded-by {} --reason ...`", gone.id,
                                shell_quote(successor->test.label()));
      entry.row.judgement.reason = reason;
      continue;
    }
    Manifest& today = entry.today.emplace(entry.manifest.value());
    std::tie(today.framework, today.test, today.binding) =
        std::tie(successor->framework, successor->test, successor->binding);
    entry.row.test = today.test;
    entry.row.title = today.test.label();
    entry.judge(Verdict::edited, reason.text);
  }
}

}  // namespace pawl
