#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "model/manifest.hpp"
#include "model/reason.hpp"
#include "pawl/verdict.hpp"

namespace pawl {

struct Judgement {
  Verdict verdict = Verdict::intact;
  Reason reason = {};
};

/// What the pass of a test rests on.
enum class PassEvidence {
  trace,   ///< It was seen to pass, and to reach the code that it guards.
  report,  ///< Its framework's report says that it ran and passed.
  proof,   ///< Only an exit code says so, and that it fails without its fix.
};
inline constexpr std::array pass_evidence_names{"trace", "report", "proof"};

/// One regression's line in a report.
struct Row {
  std::string id;
  Judgement judgement;
  std::string target = {};
  std::string title = {};
  TestRef test = {};
  std::string file = {};  ///< Where an annotation should point.
  int line = 1;
  std::string unproven = {};
  double seconds = 0;
  std::string subject = {};
  Strings refs = {};
  bool reproved = false;                  ///< It differs from its manifest or the base's, and was proved again.
  std::optional<TestRef> successor = {};  ///< The test that catches the bug of this missing one.
  std::string evidence = {};              ///< For a pass, one of `pass_evidence_names`.

  std::string proof = {};  ///< For a pass in `verify --ci`: undo, commits or none.

  Strings steps = {};  ///< What was tried for that proof.

  static Row of(const Manifest& manifest, const std::string& manifest_file, Judgement judgement);

  /// Keeps the worse of the present judgement and `other`.
  void worsen(const Judgement& other);
};

/// One run of one regression at one seed.
struct Job {
  std::string id;
  int seed = 1;
  std::optional<Verdict> verdict = {};
  double seconds = 0;
};

struct Shard {
  int index = 1;
  int count = 1;
  std::string plan = {};  ///< A hash of all jobs, equal on every shard of one run.
  std::size_t total_jobs = 0;
};

/// A place at which the change since the base puts back what a past fix took out.
struct RevertedFix {
  std::string commit;
  std::string subject;
  std::string file;
  int line = 1;
  std::string message;  ///< It is also among the warnings or the errors.
};

struct Report {
  std::string command;
  std::vector<Row> rows;
  std::vector<Job> jobs;
  std::map<std::string, std::size_t> stats;
  std::string base;
  std::optional<Shard> shard;
  Strings notes;
  Strings warnings;
  Strings errors;
  std::vector<RevertedFix> reverted_fixes;

  [[nodiscard]] int exit_code() const;
};

}  // namespace pawl
