#include "audit/assessment.hpp"

namespace pawl {
namespace {

struct FaultEvidence {
  bool any_tried = false;
  bool any_caught = false;
  bool in_doubt = false;
  Strings told_apart_by;
};

/// Only mutants on the subjects' own lines count: of course a broader test notices faults elsewhere.
FaultEvidence weigh_mutants(const Audit& audit, const Relation& relation) {
  FaultEvidence evidence;
  for (const auto& mutant : audit.mutants) {
    const auto outcome = [&](std::size_t test) {
      return mutant.by_test.contains(test) ? mutant.by_test.at(test) : "not_reached";
    };
    const auto is_run = [&](std::size_t test) { return std::ranges::binary_search(mutant.tests, test); };
    const auto kills = [&](std::size_t test) { return outcome(test) == "killed"; };
    const auto is_unclear = [&](std::size_t test) {
      return is_one_of(outcome(test), {"timeout", "error", "inconclusive"});
    };
    if (std::ranges::none_of(relation.subjects, is_run)) continue;
    if (mutant.outcome == "unchecked" || std::ranges::any_of(relation.subjects, is_unclear) ||
        std::ranges::any_of(relation.others, is_unclear)) {
      evidence.in_doubt = true;
      continue;
    }
    if (std::ranges::all_of(relation.subjects, [&](std::size_t test) { return outcome(test) == "not_reached"; }))
      continue;
    const bool reference =
        relation.others.empty() ? kills(relation.subjects.front()) : std::ranges::any_of(relation.others, kills);
    if (std::ranges::any_of(relation.subjects, [&](std::size_t test) { return kills(test) != reference; }))
      evidence.told_apart_by.push_back(mutant.id);
    evidence.any_tried = true;
    evidence.any_caught = evidence.any_caught || reference;
  }
  return evidence;
}

std::string assess(const AuditOptions& options, const Audit& audit, const Overlap& overlap,
                   const FaultEvidence& faults) {
  const std::vector<std::size_t> tests = overlap.tests();
  const auto count = [&](const char* stability) {
    return static_cast<std::size_t>(
        std::ranges::count(tests, stability, [&](std::size_t test) { return audit.tests[test].stability; }));
  };
  if (count("unstable") > 0) return "unstable";
  if (!faults.told_apart_by.empty()) return "different_fault_detection";
  if (count("unchecked") == tests.size() && !faults.any_tried && !faults.in_doubt) return "unchecked";
  const bool is_stable = count("stable") == tests.size();
  if (faults.in_doubt || (options.stability_runs > 0 && !is_stable)) return "incomplete";
  // Tests that all miss every fault have agreed on nothing.
  if (faults.any_caught) return "consistent_in_checked_sample";
  return is_stable ? "stable_coverage_only" : "incomplete";
}

}  // namespace

void assess_overlaps(const AuditOptions& options, Audit& audit) {
  for (auto& overlap : audit.overlaps) {
    const FaultEvidence faults = weigh_mutants(audit, overlap.relation);
    overlap.told_apart_by = faults.told_apart_by;
    overlap.assessment = assess(options, audit, overlap, faults);
  }
}

}  // namespace pawl
