#include "proof/newer_tests.hpp"

namespace pawl {

std::vector<Claim> newer_tests_of(const ProofContext& context, const Claim& claim) {
  constexpr std::size_t most = 200;
  std::vector<TestSpec> tests = claim.newer_tests ? claim.newer_tests() : std::vector<TestSpec>();
  const TestRef& own = claim.test.test;
  std::erase_if(tests, [&](const TestSpec& one) {
    return one.kind != claim.test.kind || one.binding.parts.empty() || one.test == own;
  });
  std::ranges::stable_sort(tests, std::greater(), [&](const TestSpec& one) {
    return std::pair(one.test.file == own.file,
                     std::ranges::mismatch(one.test.name, own.name).in1 - one.test.name.begin());
  });
  tests.resize(std::min(tests.size(), most));
  std::vector<Claim> newer;
  for (TestSpec& test : tests) {
    test.receipt.detector = claim.test.receipt.detector;
    test.time_limit = claim.test.time_limit;
    newer.push_back(
        {.test = test, .bug = claim.bug, .proof = claim.proof, .accepted = claim.accepted, .is_edited = true});
  }
  std::vector<TestRun> runs = context.run(context.tree.trial(), pointers_to(newer));
  for (std::size_t i = 0; i < newer.size(); ++i) newer[i].green = std::move(runs[i]);
  return where(newer, [](const Claim& one) { return one.green.ended_green(); });
}

void let_newer_tests_answer(const std::vector<Claim>& newer, const std::vector<PartTrials>& trials,
                            Evidence& evidence) {
  const auto needed = [](const PartTrial& part) { return std::max<std::size_t>(1, count_checks(part.failed_before)); };
  const auto shortfall = [&](const PartTrial& part) {
    return needed(part) - std::min(needed(part), count_checks(part.failing));
  };
  const auto worth = [&](std::size_t test) {
    std::size_t checks = 0;
    for (std::size_t k = 0; k < evidence.parts.size(); ++k)
      checks += std::min(shortfall(evidence.parts[k]), count_checks(trials[test][k].failing));
    return checks;
  };
  for (Positions open = all_positions(newer.size()); !open.empty();) {
    const std::size_t best = std::ranges::max(open, {}, worth);
    if (worth(best) == 0) return;
    std::erase(open, best);
    evidence.successors.push_back(newer[best].test);
    evidence.has_one_successor = evidence.successors.size() == 1 &&
                                 std::ranges::all_of(all_positions(evidence.parts.size()), [&](std::size_t k) {
                                   return count_checks(trials[best][k].failing) >= needed(evidence.parts[k]);
                                 });
    for (std::size_t k = 0; k < evidence.parts.size(); ++k) {
      PartTrial& part = evidence.parts[k];
      PartTrial other = trials[best][k];
      if (other.failing.empty()) continue;
      for (Symptom& seen : other.failing)
        seen.test_case = seen.test_case.empty() ? newer[best].test.test.name : seen.test_case;
      other.failed_before = part.failed_before;
      part.failing.empty() ? void(part = std::move(other)) : append(part.failing, other.failing);
    }
  }
}

}  // namespace pawl
