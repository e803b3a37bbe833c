#include "guard/judging.hpp"

#include <fmt/format.h>

namespace pawl {

using Outcome = TestRun::Outcome;

Judgement judge_run(const Manifest& regression, const TestRun& run) {
  if (run.outcome == Outcome::passed) return {Verdict::passed};
  if (!run.failure) return {run.outcome == Outcome::redirected ? Verdict::redirected : Verdict::not_run, run.reason};
  const Signature& failure = *run.failure;
  const std::string detail =
      failure.file.empty() || failure.message.empty() ? "" : ": " + shorten(failure.message, 200);
  if (shows_bug(regression, run)) return {Verdict::reproduced, failure.headline() + detail};
  if (run.outcome == Outcome::timed_out) {
    return {Verdict::timed_out,
            Error("the test ran past its time limit", "look for a hang, or raise the target's \"timeout\"").describe()};
  }
  return {Verdict::failed_differently, fmt::format("it failed with {}{}\nand not with {}", failure.headline(), detail,
                                                   regression.signature.headline())};
}

Judgement judge_and_advise(const Manifest& regression, const TestRun& run) {
  Judgement judgement = judge_run(regression, run);
  if (judgement.verdict != Verdict::failed_differently || regression.adopted() || !run.failure) return judgement;
  const bool is_command = regression.kind == "command";
  if (run.failure->kind != (is_command ? "exit" : "exception")) return judgement;
  const char* setting = is_command ? "ok_exit" : "expected";
  const std::string step =
      regression.kind == "python"
          ? fmt::format("`pawl rebind {} --pin` asserts that", regression.id)
          : fmt::format("list that under \"{}\" and run `pawl rebind {}`", setting, regression.target);
  judgement.reason += "\nnext: mend it; or, if the code refuses this input on purpose, " + step;
  return judgement;
}

bool shows_bug(const Manifest& regression, const TestRun& run) {
  return run.failure &&
         (regression.signature.kind.empty() ? run.outcome == Outcome::failed : regression.is_bug(*run.failure));
}

bool ended_green(const TestRun& run) { return run.outcome == Outcome::passed || run.outcome == Outcome::redirected; }

}  // namespace pawl
