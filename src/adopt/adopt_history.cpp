#include "adopt/adopt_history.hpp"

#include <fmt/format.h>

#include "adopt/change_list.hpp"
#include "adopt/experiment.hpp"
#include "adopt/new_names.hpp"
#include "base/grouping.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "check/changed_tests.hpp"
#include "check/hand_written.hpp"
#include "store/cache_file.hpp"

namespace pawl {
namespace {

using Why = PassedOver::Why;

/// How long after --time the work on a change may go on.
constexpr Seconds grace = 5;

Why why_of(const Evidence& evidence) {
  switch (evidence.outcome) {
    case Evidence::Outcome::passes_without_fix: return Why::passes_without_fix;
    case Evidence::Outcome::new_api: return Why::new_api;
    case Evidence::Outcome::flaky: return Why::flaky;
    case Evidence::Outcome::fails_today: return evidence.green.failure ? Why::fails_today : Why::inconclusive;
    default: return Why::inconclusive;
  }
}

/// The tests that the user asked for.
class Wanted {
 public:
  Wanted(const Services& services, const Strings& paths) {
    for (const auto& path : paths) {
      if (const auto folder = parse_folder(services.workspace, path)) {
        folders_.push_back(*folder);
      } else {
        tests_.insert(parse_test_name(services, path));
      }
    }
    if (paths.empty()) folders_.emplace_back(".");
  }

  [[nodiscard]] std::optional<Choice> choice_of(const TestRef& test) const {
    if (tests_.contains(test)) return Choice::tests;
    if (tests_.contains({test.file, ""})) return Choice::files;
    const auto holds = [&](const std::string& folder) { return folder == "." || is_below(test.file, folder); };
    return std::ranges::any_of(folders_, holds) ? std::optional(Choice::folders) : std::nullopt;
  }

  /// A test with no name stands for any of its file.
  [[nodiscard]] bool includes(const TestRef& test) const {
    return choice_of(test) || (test.name.empty() && std::ranges::count(tests_, test.file, &TestRef::file) > 0);
  }

 private:
  Strings folders_;
  std::set<TestRef> tests_;
};

class HistoryWalk {
 public:
  HistoryWalk(const Services& services, const Strings& paths, const AdoptOptions& options, Findings& result)
      : services_(services),
        options_(options),
        wanted_(services, paths),
        result_(result),
        survey_(result.survey.emplace(Survey{options.dry_run})),
        adoption_(services, options, result),
        todays_(services),
        experiments_(services, [this](const TestRef& test) { return wanted_.includes(test); }),
        bookmark_(services.workspace.cache() / ("adopting-" + short_hash(options.since + "\n" + join(paths, "\n")))) {}

  void run() {
    std::vector<Change> changes = changes_since(services_.history, options_.since);
    done_ = options_.dry_run ? Json() : read_cache_file(bookmark_);
    if (const std::size_t skipped =
            std::erase_if(changes, [&](const Change& change) { return is_in(Json(change.after), done_); }))
      result_.notes.push_back(
          fmt::format("going on after the {} that an earlier run finished", count_of(skipped, "change")));
    ProgressBar bar(changes.size(), "change");
    const Stopwatch watch;
    // Several changes at a time keep the cores busy; few keep the loss at an interrupt small.
    const std::size_t stride = static_cast<std::size_t>(services_.workspace.threads) * (options_.time > 0 ? 1 : 6);
    try {
      const Deadline deadline(options_.time > 0 ? options_.time + grace : 0);
      while (survey_.changes < changes.size() &&
             (options_.time <= 0 || survey_.changes == 0 || watch.elapsed() < options_.time)) {
        const auto first = changes.begin() + static_cast<std::ptrdiff_t>(survey_.changes);
        examine({first, first + static_cast<std::ptrdiff_t>(std::min(stride, changes.size() - survey_.changes))}, bar);
      }
    } catch (const Interrupted&) {
      throw_if_interrupted();
    }
    conclude(changes.size() - survey_.changes);
  }

 private:
  void conclude(std::size_t left) {
    if (left > 0) {
      result_.notes.push_back(Error(fmt::format("the time is up, with {} left", count_of(left, "older change")),
                                    survey_.changes > 0 ? "run the same command again to go on"
                                                        : "give it more --time, since one change takes longer")
                                  .describe());
    } else if (std::error_code absent; !options_.dry_run) {
      fs::remove(bookmark_, absent);
    }
    if (deselected_ > 0)
      result_.notes.push_back(count_of(deselected_, "test") +
                              " that the project's settings deselect left out; name one to adopt it");
    if (gone_ > 0) result_.notes.push_back(count_of(gone_, "test") + " of those changes no longer there");
    const bool has_run_nothing = result_.findings.empty() && !experiments_.has_run_a_test();
    if (has_run_nothing && !experiments_.example_file().empty()) {
      result_.errors.push_back(no_way_to_run().describe());
    } else if (has_run_nothing && !obstacle_.empty()) {
      result_.errors.push_back(obstacle_.within("none of the tests that those changes brought runs: ").describe());
    } else if (result_.findings.empty() && left == 0) {
      result_.notes.push_back(
          Error(fmt::format("no change since {} brought a test that fails without it", options_.since),
                options_.dry_run ? "if this fixes a bug, add a test that shows the bug"
                                 : "name an older revision, or a test and its fix: pawl adopt FILE::TEST --fix REV")
              .describe());
    }
  }

  [[nodiscard]] Error no_way_to_run() const {
    Strings lines{
        "pawl found no way to run the tests in " + experiments_.example_file(),
        "it looked for tests of CTest, Meson, pytest, Go and Cargo, `make check`, `make test` and `npm test`"};
    if (!obstacle_.empty()) lines.back() = obstacle_.text;
    append(lines, experiments_.obstacles());
    return {join(lines, "\n"),
            fmt::format("{}add a runner to {}: {}",
                        obstacle_.empty() ? ""
                                          : "mend that; `pawl doctor` says which tools pawl uses. If the tests need a "
                                            "command of your own, ",
                        config_file, runner_example(experiments_.example_file()))};
  }

  void examine(const std::vector<Change>& changes, ProgressBar& bar) {
    std::vector<ChangedTests> brought(changes.size());
    Strings problems(changes.size());
    parallel_for(changes.size(), services_.workspace.threads, [&](std::size_t i) {
      try {
        brought[i] = find_changed_tests(services_, changes[i]);
        // Where a runner lists the cases of a file, its runs say which of them the change needs.
        std::erase_if(brought[i].tests, [&](const ChangedTests::Test& test) {
          const RunnerConfig* runner = services_.config().runner_of(test.place.file);
          if (runner == nullptr || !runner->lists_cases()) return false;
          brought[i].unread.push_back(test.place.file);
          return true;
        });
      } catch (const Error& error) {
        problems[i] = Reason(error).within(short_commit(changes[i].after) + " was left out: ").describe();
      }
    });
    std::ranges::copy_if(problems, std::back_inserter(result_.warnings),
                         [](const std::string& text) { return !text.empty(); });
    for (const auto& one : brought) {
      for (const auto& file : one.left_out)
        result_.warnings.push_back(
            Error(preview(file) + " was left out, since its name holds a control character", "rename it").describe());
    }
    std::vector<Candidate> candidates;
    std::set<Change> guarded;
    for (std::size_t i = 0; i < changes.size(); ++i) {
      if (propose(changes[i], brought[i], candidates)) guarded.insert(changes[i]);
    }
    bind(candidates);
    // Tests that are built take turns anyway, so each of their fixes is saved before the next is begun.
    const auto builds = [&](const Candidate& one) {
      return services_.tools.framework(one.test()).builds(services_.config(), one.test());
    };
    std::vector<Candidate> quick = where(candidates, std::not_fn(builds));
    prove_and_keep(quick);
    for (std::size_t i = 0; i < changes.size(); ++i) {
      const auto is_its = [&](const Candidate& one) {
        return Change{one.claim.proof.commit, one.claim.proof.fix} == changes[i];
      };
      std::vector<Candidate> tried = where(where(candidates, builds), is_its);
      prove_and_keep(tried);
      append(tried, where(quick, is_its));
      settle(changes[i], brought[i], std::move(tried), guarded.contains(changes[i]));
      ++survey_.changes;
      bar.advance(1);
      if (!changes[i].after.empty()) done_.push_back(changes[i].after);
      if (!options_.dry_run) write_cache_file(bookmark_, done_);
    }
  }

  void prove_and_keep(std::vector<Candidate>& candidates, bool suspects_new_api = true) {
    if (candidates.empty()) return;
    adoption_.prove(candidates, suspects_new_api);
    adoption_.keep(candidates);
  }

  /// A test that stops without the change needs a new name only if the change added one that it speaks of.
  void doubt_new_api(const Change& change, const ChangedTests& brought, std::vector<Candidate>& tried) {
    for (auto& one : tried) {
      const TestRun red = one.evidence.red;
      if (one.evidence.outcome != Evidence::Outcome::new_api ||
          names_an_addition(services_, change, brought.product, red.failure ? red.failure->message : red.reason.text))
        continue;
      std::vector<Candidate> again{one};
      if (red.failure) prove_and_keep(again, false);
      one = again.front();
      if (one.evidence.outcome != Evidence::Outcome::new_api) continue;
      one.evidence.outcome = Evidence::Outcome::cannot_tell;
      one.evidence.obstacle =
          "it does not run before the change: " + (red.failure ? red.failure->message : red.reason.text);
    }
  }

  /// Looks further if no test is proved for the change, and records those that are passed over.
  void settle(const Change& change, const ChangedTests& brought, std::vector<Candidate> tried, bool is_guarded) {
    deselected_ += std::erase_if(tried, [](const Candidate& one) { return one.is_deselected(); });
    doubt_new_api(change, brought, tried);
    const auto holds = [](const Candidate& one) { return one.evidence.holds(); };
    try {
      if (!is_guarded && std::ranges::none_of(tried, holds) && !brought.product.empty())
        is_guarded = experiment(change, brought, tried);
    } catch (const Error& error) {
      result_.warnings.push_back(
          Reason(error).within(short_commit(change.after) + " was not tried in full: ").describe());
    }
    if (!tried.empty()) record(change, tried, is_guarded);
  }

  /// Adds to `tried`. Returns whether a saved regression guards the change already.
  bool experiment(const Change& change, const ChangedTests& brought, std::vector<Candidate>& tried) {
    constexpr std::size_t most_attempts = 3;
    if (const Manifest* known = adoption_.guarding(change); known != nullptr && wanted_.choice_of(known->test)) {
      result_.findings.push_back(finding_of(*known));
      std::erase_if(tried, [](const Candidate& one) { return one.evidence.outcome == Evidence::Outcome::cannot_tell; });
      return true;
    }
    Experiments::Result found = experiments_.run(change, brought, tried);
    if (found.candidates.empty() && found.passed_over) {
      // The project's own command has judged what could not run by itself.
      std::erase_if(tried, [&](const Candidate& one) {
        return found.passed_over->why == Why::passes_without_fix &&
               one.evidence.green.reason.cause == Cause::does_not_load;
      });
      if (tried.empty()) survey_.passed_over.push_back(*found.passed_over);
      if (tried.empty() && found.passed_over->why == Why::passes_without_fix) record(change, {}, false);
    }
    for (std::size_t i = 0; i < std::min(found.candidates.size(), most_attempts); ++i) {
      std::vector<Candidate> one{found.candidates[i]};
      TestSpec& test = one.front().claim.test;
      test.id = finding_id("", test.test.label());
      test.binding = services_.tools.bind(services_.workspace, {&test}).front().binding.value_or(Binding());
      if (test.binding.parts.empty()) continue;
      prove_and_keep(one);
      doubt_new_api(change, brought, one);
      const bool is_proved = one.front().evidence.holds();
      std::erase_if(tried, [&](const Candidate& old) {
        return old.test().test == one.front().test().test ||
               (is_proved && old.evidence.green.reason.cause == Cause::does_not_load);
      });
      append(tried, one);
      if (is_proved) break;
    }
    return false;
  }

  /// Adds the change's tests to the candidates. Returns whether one of them guards it already.
  bool propose(const Change& change, const ChangedTests& brought, std::vector<Candidate>& candidates) {
    bool is_guarded = false;
    std::set<TestRef> seen;
    for (const auto& old : brought.tests) {
      const auto test = todays_.find(old);
      const auto choice = wanted_.choice_of(test.value_or(old.place));
      if (choice && !test) ++gone_;
      if (!choice || !test || !seen.insert(*test).second) continue;
      if (const Manifest* known = adoption_.guarding(*test, change)) {
        result_.findings.push_back(finding_of(*known));
        is_guarded = true;
      } else if (brought.product.empty()) {
        survey_.passed_over.push_back({*test, change.after, Why::passes_without_fix, "the change touches only tests"});
      } else {
        candidates.push_back(
            {{.test = {.test = *test}, .proof = {change.before, true, change.after}, .at_fix = old.place}, *choice});
      }
    }
    return is_guarded;
  }

  void bind(std::vector<Candidate>& candidates) {
    std::vector<TestRef> tests;
    tests.reserve(candidates.size());
    for (const auto& candidate : candidates) tests.push_back(candidate.test().test);
    std::vector<TestSpec> bound = bind_tests(services_, tests);
    for (std::size_t i = 0; i < bound.size(); ++i) candidates[i].claim.test = std::move(bound[i]);
    std::erase_if(candidates, [&](const Candidate& one) {
      if (!one.test().binding.parts.empty()) return false;
      survey_.passed_over.push_back(
          {one.test().test, one.claim.proof.fix, Why::inconclusive, "a file that it needs does not parse"});
      return true;
    });
  }

  void record(const Change& change, const std::vector<Candidate>& tried, bool is_guarded) {
    bool all_pass = !is_guarded;
    for (const auto& candidate : tried) {
      all_pass = all_pass && candidate.evidence.outcome == Evidence::Outcome::passes_without_fix;
      if (candidate.evidence.holds()) continue;
      if (obstacle_.empty() && candidate.evidence.green.was_prevented()) obstacle_ = candidate.evidence.green.reason;
      const Reason reason = explain(candidate.claim, candidate.evidence, services_.layout());
      survey_.passed_over.push_back({candidate.test().test, change.after, why_of(candidate.evidence), reason.text});
    }
    if (all_pass)
      survey_.unguarded.push_back({change.after, change.after.empty()
                                                     ? "the uncommitted work"
                                                     : services_.history.git()->subject(change.after)});
  }

  const Services& services_;
  const AdoptOptions& options_;
  Wanted wanted_;
  Findings& result_;
  Survey& survey_;
  Adoption adoption_;
  TodaysTests todays_;
  Experiments experiments_;
  Json done_;
  fs::path bookmark_;  ///< The commits that a run finished before it was stopped.
  Reason obstacle_;    ///< The first that kept a test from running on today's code.
  std::size_t deselected_ = 0;
  std::size_t gone_ = 0;
};

}  // namespace

Findings adopt_history(const Services& services, const Strings& paths, const AdoptOptions& options) {
  services.history.require_git("--since");
  Findings result;
  try {
    HistoryWalk(services, paths, options, result).run();
  } catch (const Interrupted&) {
    result.errors.push_back(Error(options.dry_run ? "interrupted" : "interrupted; what was adopted so far is kept",
                                  "run the same command again to go on")
                                .describe());
  }
  return result;
}

}  // namespace pawl
