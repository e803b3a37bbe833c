#pragma once

#include <map>
#include <string>
#include <vector>

#include "audit/overlap.hpp"
#include "base/clock.hpp"
#include "model/coverage.hpp"
#include "model/report.hpp"

namespace pawl {

/// Which arcs an audit looks at.
struct Scope {
  Strings source;
  Strings omit;
  std::string phase = "call";

  /// Without `source`, everything but the tests.
  Layout layout = {};

  [[nodiscard]] bool includes(const std::string& file) const;
  bool operator==(const Scope&) const = default;
};

struct AuditOptions {
  Scope scope;
  Strings also;
  std::string import_file;
  int stability_runs = 0;
  int seed = 1;
  std::size_t max_candidates = 50;
  Seconds check_timeout = 600;
  std::size_t mutations = 0;
  bool caught_only = false;
  std::size_t batch_size = 8;
  bool run_all_tests = false;
  std::size_t max_copy_mb = 256;
  std::string baseline;
};

struct AuditedTest {
  std::string name;  ///< A regression's ID, or FILE::TEST.
  TestSpec spec;
  bool is_regression = false;
  Judgement first_run = {};
  int line = 1;
  Seconds seconds = 0;
  Coverage coverage = {};  ///< Emptied once `arcs` is set.
  ArcSet arcs = {};
  std::string left_out = {};            ///< Why it is no candidate for an overlap.
  std::string stability = "unchecked";  ///< Or stable, unstable, inconclusive.
  std::string stability_detail = {};
  std::size_t mutants_met = 0;  ///< Those whose line it executed.
  std::size_t mutants_noticed = 0;
};

struct Mutant {
  std::string id;
  std::string file;
  int line = 0;
  std::string function;
  std::string kind;  ///< arithmetic, comparison or constant.
  std::size_t offset = 0;
  std::string before;
  std::string after;
  std::vector<std::size_t> tests = {};  ///< Those that are run against it.
  std::string outcome = "unchecked";    ///< Or killed, survived, not_reached, timeout, error, inconclusive.
  std::map<std::size_t, std::string> by_test = {};
};

struct Overlap {
  std::string id;
  Relation relation;
  std::string evidence;  ///< A hash of the tests, their arcs and the code in which those lie.
  std::string assessment = "unchecked";
  Strings told_apart_by = {};
  std::string baseline = {};  ///< new, changed, unchanged or unobserved.
  std::string review = {};    ///< reviewed or needs_revalidation.
  std::string review_reason = {};
  std::string review_date = {};

  [[nodiscard]] std::vector<std::size_t> tests() const;
};

/// A finding of the baseline that this audit does not have.
struct PastOverlap {
  std::string id;
  std::string code;
  Strings tests;
  std::string state;  ///< resolved or unobserved.
};

struct Audit {
  Scope scope;
  std::vector<AuditedTest> tests;
  std::vector<Arc> arcs;                       ///< Sorted; an ArcSet holds positions in it.
  std::map<std::string, std::string> sources;  ///< The SHA-256 of each file with an arc.
  std::vector<Overlap> overlaps;
  std::vector<PastOverlap> past;
  std::vector<Mutant> mutants;
  Strings noticed_no_mutant;
  std::map<std::string, double> stats;
  Report report;  ///< The regressions' verdicts, and all messages.

  [[nodiscard]] Strings names_of(const std::vector<std::size_t>& positions) const;

  /// The test's arcs within the scope; nothing if a phase in it is unknown.
  [[nodiscard]] std::optional<std::set<Arc>> in_scope(const Coverage& coverage,
                                                      const std::set<std::string>& test_files) const;
  [[nodiscard]] std::set<std::string> test_files() const;

  /// Evidence never counts: only a failing first run or a broken analysis does.
  [[nodiscard]] int exit_code() const;
};

}  // namespace pawl
