#include "proof/company.hpp"

#include <algorithm>

namespace pawl {

std::vector<std::optional<TestRun>> run_without_neighbours(const ProofContext& context, const Claims& claims,
                                                           const std::vector<Evidence*>& evidence) {
  std::vector<std::optional<TestRun>> failures(claims.size());
  const auto proved_among = [&](std::size_t i) { return evidence[i]->holds() ? evidence[i]->red.company : Company(); };
  const Positions doubtful = where(all_positions(claims.size()), [&](std::size_t i) {
    const Company& today = claims[i]->green.company;
    const Company proof = proved_among(i);
    return today && (!proof || !std::ranges::includes(*proof, *today));
  });
  for (const auto& [proved_in, members] : group_by(doubtful, proved_among)) {
    const Company& company = proved_in;
    const Positions tests = !company ? pick(doubtful, members)
                                     : where(all_positions(claims.size()),
                                             [&](std::size_t i) { return company->contains(claims[i]->test.test); });
    std::vector<TestRun> runs = context.run(context.tree, pick(claims, tests), {.is_alone = !company});
    for (std::size_t k = 0; k < tests.size(); ++k) {
      if (context.shows_bug(*claims[tests[k]], runs[k], Likeness::same_statement))
        failures[tests[k]] = std::move(runs[k]);
    }
  }
  return failures;
}

}  // namespace pawl
