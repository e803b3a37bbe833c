#include "verify/successors.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "check/changed_tests.hpp"
#include "check/hand_written.hpp"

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

}  // namespace

void find_successors(const Services& services, const std::string& base, std::vector<Inspected>& entries) {
  constexpr std::size_t max_tried = 200;
  const auto is_gone = [](const Inspected& entry) { return entry.manifest && entry.verdict() == Verdict::missing; };
  if (base.empty() || std::ranges::none_of(entries, is_gone)) return;
  std::vector<TestRef> changed;
  try {
    for (const auto& test : find_changed_tests(services, {base, ""}).tests) changed.push_back(test.place);
  } catch (const Error&) {
    return;  // The verdicts are red already; only the advice is lost.
  }
  const std::vector<Manifest> candidates = bind_tests(services, changed);
  for (auto& entry : entries) {
    if (!is_gone(entry)) continue;
    const Manifest& gone = entry.earlier.empty() ? entry.manifest.value() : entry.earlier.front().test;
    std::vector<Claim> claims;
    for (const Manifest* candidate : rank(addresses_of(candidates), gone)) {
      if (claims.size() == max_tried) break;
      Claim& claim = claims.emplace_back(Claim{*candidate, gone.signature, gone.proof});
      claim.test.receipt.detector = gone.receipt.detector;
      claim.test.time_limit = gone.time_limit;
    }
    const std::vector<Evidence> evidence = services.prover.prove(services.workspace, claims, {});
    const auto proved = std::ranges::find_if(evidence, &Evidence::holds);
    if (proved == evidence.end()) continue;
    const TestRef& successor = entry.row.successor.emplace(claims[proved - evidence.begin()].test.test);
    Reason& reason = entry.row.judgement.reason;
    reason.text += fmt::format("\n{} catches the same bug", successor.label());
    reason.next = gone.adopted() ? "guard that test instead with `pawl rebind --all`"
                                 : fmt::format("run `pawl retire {} --superseded-by {} --reason ...`", gone.id,
                                               shell_quote(successor.label()));
  }
}

}  // namespace pawl
