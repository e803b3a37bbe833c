#include "audit/audit.hpp"

#include <fmt/format.h>

#include "audit/assessment.hpp"
#include "audit/collection.hpp"
#include "audit/fault_detection.hpp"
#include "audit/import.hpp"
#include "audit/stability.hpp"
#include "base/hash.hpp"

namespace pawl {
namespace {

/// Numbers the arcs in source order, and gives each candidate its set.
void number_arcs(const Workspace& workspace, Audit& audit) {
  const std::set<std::string> test_files = audit.test_files();
  std::map<Arc, std::uint32_t> numbers;
  for (auto& test : audit.tests) {
    const auto arcs = audit.in_scope(std::exchange(test.coverage, {}), test_files);
    if (test.first_run.verdict != Verdict::passed)
      test.left_out = "it did not pass: " + test.first_run.reason.describe();
    if (test.left_out.empty() && !arcs) test.left_out = "its coverage in that phase is unknown";
    if (test.left_out.empty() && arcs && arcs->empty()) test.left_out = "it executed nothing within the scope";
    if (!test.left_out.empty() || !arcs) continue;
    for (const auto& arc : *arcs) test.arcs.push_back(numbers.try_emplace(arc, numbers.size()).first->second);
  }
  std::vector<std::uint32_t> in_order(numbers.size());
  for (const auto& [arc, first_seen] : numbers) {
    in_order[first_seen] = audit.arcs.size();
    audit.arcs.push_back(arc);
    if (!audit.sources.contains(arc.file))
      audit.sources[arc.file] = sha256(try_read_file(workspace.root / arc.file).value_or(""));
  }
  for (auto& test : audit.tests) {
    for (auto& arc : test.arcs) arc = in_order[arc];
  }
}

std::string evidence_of(const Audit& audit, const AuditedTest& test) {
  std::string text = test.spec.binding.digest();
  const std::string* file = nullptr;
  for (const std::uint32_t number : test.arcs) {
    const Arc& arc = audit.arcs[number];
    if (file == nullptr || *file != arc.file) text += arc.file + audit.sources.at(arc.file);
    file = &arc.file;
    fmt::format_to(std::back_inserter(text), " {} {}", arc.from, arc.to);
  }
  return sha256(text);
}

void find_overlaps(Audit& audit) {
  std::vector<ArcSet> sets;
  Strings evidence;
  for (const auto& test : audit.tests) {
    sets.push_back(test.arcs);
    evidence.push_back(evidence_of(audit, test));
  }
  for (auto& relation : find_relations(sets)) {
    Overlap overlap{.relation = std::move(relation)};
    Strings identity = audit.names_of(overlap.tests());
    identity.push_back(overlap.relation.code);
    overlap.id = "ovl_" + hash_fields(identity).substr(0, 12);
    Strings fields;
    for (const std::size_t test : overlap.tests()) fields.push_back(evidence[test]);
    overlap.evidence = hash_fields(fields).substr(0, 32);
    audit.overlaps.push_back(std::move(overlap));
  }
}

}  // namespace

Audit run_audit(const Services& services, const AuditOptions& options, const Reviews& reviews) {
  const Json baseline = options.baseline.empty() ? Json() : read_audit_file(options.baseline);
  Audit audit{.scope = options.scope};
  audit.scope.layout = services.layout();
  const auto timed = [&](const char* name, const auto& step) {
    const Stopwatch watch;
    step();
    audit.stats[name] = watch.elapsed();
  };
  timed("collect_seconds", [&] {
    options.import_file.empty() ? collect_coverage(services, options.also, audit)
                                : import_coverage(services, options.import_file, audit);
  });
  timed("analysis_seconds", [&] {
    std::ranges::sort(audit.tests, {}, &AuditedTest::name);  // So that IDs do not depend on the order of the flags.
    number_arcs(services.workspace, audit);
    find_overlaps(audit);
  });
  if (audit.arcs.empty())
    audit.report.warnings.emplace_back(
        "no passing test executed any code within the scope; check --source, --omit and --coverage-phase");
  if (options.stability_runs > 0) timed("stability_seconds", [&] { check_stability(services, options, audit); });
  try {
    if (options.mutations > 0) timed("mutation_seconds", [&] { check_fault_detection(services, options, audit); });
  } catch (const Error& error) {
    audit.report.errors.push_back(error.describe());
  }
  assess_overlaps(options, audit);
  if (!baseline.is_null()) compare_with_baseline(baseline, audit);
  apply_reviews(reviews, audit);
  return audit;
}

}  // namespace pawl
