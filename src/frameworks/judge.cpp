#include "frameworks/judge.hpp"

#include <fmt/format.h>

#include "base/confinement.hpp"

namespace pawl {

TestRun judge(const TestSpec& regression, RunFacts facts, const Layout& layout) {
  using Outcome = TestRun::Outcome;
  TestRun run{std::move(facts), Outcome::not_run, {}};
  // Where the cases that show the bug are known, the others may come and go.
  const int cases = regression.proof.symptoms.empty() || regression.proof.undo.empty() ? regression.receipt.cases : 1;
  const auto is_skipped = [&](const Symptom& symptom) { return run.skipped_cases.contains(symptom.test_case); };
  // Ending the process from inside the test is a failure only for the regression that guards against it.
  if (run.failure && run.left_early && regression.signature.is_known() && !regression.is_bug(*run.failure, layout)) {
    run.reason = fmt::format("the process ended with {} before the test had", run.failure->type);
    run.failure.reset();
  } else if (run.failure) {
    run.outcome = run.failure->kind == FailureKind::timeout ? Outcome::timed_out : Outcome::failed;
  } else if (run.obstacle) {
    run.reason = *run.obstacle;
  } else if (run.passed < cases || std::ranges::any_of(regression.proof.symptoms, is_skipped)) {
    run.reason = run.absence.empty() ? fmt::format("only {} of its {} cases ran", run.passed, cases) : run.absence;
  } else if (!run.bypass.empty()) {
    run.outcome = Outcome::redirected;
    run.reason = run.bypass;
  } else if (!run.blindness.empty()) {
    run.reason = run.blindness;
  } else {
    run.outcome = Outcome::passed;
  }
  if (!run.ended_green()) run.refused_write = find_refused_write(run.output + "\n" + run.reason.text);
  return run;
}

Reason with_refused_write(Reason reason, const TestRun& run) {
  if (run.refused_write.empty()) return reason;
  if (reason.cause == Cause::other) reason.cause = Cause::refused_write;
  if (!contains(reason.text, run.refused_write)) reason.text += "\n" + run.refused_write;
  reason.next = fmt::format(
      R"(tests cannot change the checkout, what its links lead to, or the home folder; if this one has to, list that path under "writable" in {})",
      config_file);
  return reason;
}

Judgement verdict_of(const TestSpec& regression, const TestRun& run, const Layout& layout) {
  using Outcome = TestRun::Outcome;
  if (run.outcome == Outcome::passed) return {Verdict::passed};
  if (!run.failure)
    return {run.outcome == Outcome::redirected ? Verdict::redirected : Verdict::not_run,
            with_refused_write(run.reason, run)};
  // Of several cases that fail, the one to quote is this regression's own.
  const auto own = std::ranges::find_if(run.symptoms, [&](const Symptom& seen) {
    return unmatched(regression.proof.symptoms, {seen}).size() < regression.proof.symptoms.size();
  });
  const Signature& failure = own == run.symptoms.end() ? *run.failure : own->failure;
  std::string detail = failure.file.empty() || failure.message.empty() ? "" : ": " + shorten(failure.message, 200);
  if (own != run.symptoms.end() && own->is_check) detail += "\n" + own->describe();
  if (shows_bug(regression, run, layout))
    return {Verdict::reproduced, with_refused_write(failure.headline() + detail, run)};
  if (failure.type == "out-of-memory" && regression.adopted())
    return {Verdict::failed_differently,
            {"the test ran past its memory limit",
             R"(look for a leak, or raise "adopted": {"memory_mb": ...} in pawl.json)"}};
  if (run.outcome == Outcome::timed_out) {
    return {Verdict::timed_out,
            {"the test ran past its time limit", regression.adopted()
                                                     ? R"(look for a hang, or raise "time_limit" in its manifest)"
                                                     : R"(look for a hang, or raise the target's "timeout")"}};
  }
  return {
      Verdict::failed_differently,
      with_refused_write(fmt::format("it failed with {}{}{}", failure.headline(), detail,
                                     !regression.signature.is_known()
                                         ? ""
                                         : "\nand not with " + (regression.proof.symptoms.empty()
                                                                    ? regression.signature.headline()
                                                                    : regression.proof.symptoms.front().describe())),
                         run)};
}

bool shows_bug(const TestSpec& regression, const TestRun& run, const Layout& layout) {
  const auto is_seen = [&](const Symptom& one) { return unmatched({one}, run.symptoms).empty(); };
  if (!regression.proof.symptoms.empty()) return std::ranges::any_of(regression.proof.symptoms, is_seen);
  return run.failure && regression.is_bug(*run.failure, layout);
}

Seconds time_limit(const Config& config, const TestSpec& regression) {
  if (regression.time_limit > 0) return regression.time_limit;
  if (is_one_of(regression.framework, {"program", "registered", "computed", "project", "runner"}))
    return 600;  // Such a test is often a whole suite.
  const auto target = config.targets.find(regression.target);
  const auto timeout = target == config.targets.end() ? std::nullopt : target->second.timeout;
  return timeout.value_or(regression.signature.kind == FailureKind::timeout ? TargetConfig().input_limit() : 60);
}

std::vector<TestJob> single_jobs(const Config& config, const TestSpecs& regressions) {
  std::vector<TestJob> jobs;
  jobs.reserve(regressions.size());
  for (const TestSpec* regression : regressions)
    jobs.push_back({regression, first_seed, time_limit(config, *regression)});
  return jobs;
}

}  // namespace pawl
