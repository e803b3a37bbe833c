#include "proof/company.hpp"

#include <algorithm>

namespace pawl {

void check_companies(const ProofContext& context, const Claims& claims, const std::vector<Evidence*>& evidence) {
  const auto proved_among = [&](std::size_t i) { return evidence[i]->holds() ? evidence[i]->red.company : Company(); };
  const Positions doubtful = where(all_positions(claims.size()), [&](std::size_t i) {
    const Company& today = claims[i]->green.company;
    const Company proof = proved_among(i);
    return today && (proof ? !std::ranges::includes(*proof, *today)
                           : evidence[i]->holds() || evidence[i]->outcome == Attempt::Outcome::cannot_tell);
  });
  for (const auto& [proved_in, members] : group_by(doubtful, proved_among)) {
    const Company& company = proved_in;
    const Positions tests = !company ? pick(doubtful, members)
                                     : where(all_positions(claims.size()),
                                             [&](std::size_t i) { return company->contains(claims[i]->test.test); });
    std::vector<TestRun> runs = context.run(context.tree, pick(claims, tests), {.is_alone = !company});
    for (std::size_t k = 0; k < tests.size(); ++k) {
      if (!context.shows_bug(*claims[tests[k]], runs[k], Likeness::same_statement)) continue;
      evidence[tests[k]]->outcome = Attempt::Outcome::fails_today;
      evidence[tests[k]]->green = std::move(runs[k]);
      evidence[tests[k]]->steps.emplace_back("without its neighbours: fails today");
    }
  }
}

}  // namespace pawl
