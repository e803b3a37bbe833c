#include "adopt/adopt_history.hpp"

#include <fmt/format.h>

#include "adopt/change_list.hpp"
#include "base/grouping.hpp"
#include "base/parallel.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "check/changed_tests.hpp"
#include "check/hand_written.hpp"
#include "store/cache_file.hpp"

namespace pawl {
namespace {

using Why = PassedOver::Why;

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
        bookmark_(services.workspace.cache() / ("adopting-" + short_hash(options.since + "\n" + join(paths, "\n")))) {}

  void run() {
    std::vector<Change> changes = changes_since(services_.history, options_.since);
    Json done = options_.dry_run ? Json() : read_cache_file(bookmark_);
    if (const std::size_t skipped =
            std::erase_if(changes, [&](const Change& change) { return is_in(Json(change.after), done); }))
      result_.notes.push_back(
          fmt::format("going on after the {} that an earlier run finished", count_of(skipped, "change")));
    ProgressBar bar(changes.size(), "change");
    const Stopwatch watch;
    // Several changes at a time keep the cores busy; few keep the loss at an interrupt, and the overrun of --time,
    // small.
    const std::size_t stride = static_cast<std::size_t>(services_.workspace.threads) * (options_.time > 0 ? 1 : 6);
    while (survey_.changes < changes.size() &&
           (options_.time <= 0 || survey_.changes == 0 || watch.elapsed() < options_.time)) {
      const auto first = changes.begin() + static_cast<std::ptrdiff_t>(survey_.changes);
      const std::vector<Change> some(
          first, first + static_cast<std::ptrdiff_t>(std::min(stride, changes.size() - survey_.changes)));
      examine(some);
      survey_.changes += some.size();
      bar.advance(some.size());
      for (const auto& change : some) {
        if (!change.after.empty()) done.push_back(change.after);
      }
      if (!options_.dry_run) write_cache_file(bookmark_, done);
    }
    conclude(changes.size() - survey_.changes);
  }

 private:
  void conclude(std::size_t left) {
    if (left > 0) {
      result_.notes.push_back(Error(fmt::format("the time is up, with {} left", count_of(left, "older change")),
                                    "run the same command again to go on")
                                  .describe());
    } else if (std::error_code absent; !options_.dry_run) {
      fs::remove(bookmark_, absent);
    }
    if (deselected_ > 0)
      result_.notes.push_back(count_of(deselected_, "test") +
                              " that the project's settings deselect left out; name one to adopt it");
    if (gone_ > 0) result_.notes.push_back(count_of(gone_, "test") + " of those changes no longer there");
    if (result_.findings.empty() && left == 0) {
      result_.notes.push_back(
          Error(fmt::format("no change since {} brought a test that fails without it", options_.since),
                options_.dry_run ? "if this fixes a bug, add a test that shows the bug"
                                 : "name an older revision, or a test and its fix: pawl adopt FILE::TEST --fix REV")
              .describe());
    }
  }

  void examine(const std::vector<Change>& changes) {
    std::vector<ChangedTests> brought(changes.size());
    Strings problems(changes.size());
    parallel_for(changes.size(), services_.workspace.threads, [&](std::size_t i) {
      try {
        brought[i] = find_changed_tests(services_, changes[i]);
      } catch (const Error& error) {
        problems[i] = Reason(error).within(short_commit(changes[i].after) + " was left out: ").describe();
      }
    });
    std::ranges::copy_if(problems, std::back_inserter(result_.warnings),
                         [](const std::string& text) { return !text.empty(); });
    std::vector<Candidate> candidates;
    std::set<Change> guarded;
    for (std::size_t i = 0; i < changes.size(); ++i) {
      if (propose(changes[i], brought[i], candidates)) guarded.insert(changes[i]);
    }
    bind(candidates);
    adoption_.prove(candidates, true);
    adoption_.keep(candidates);
    deselected_ += std::erase_if(candidates, [](const Candidate& one) { return one.is_deselected(); });
    for (const auto& [change, positions] : group_by(candidates, [](const Candidate& one) {
           return Change{one.claim.proof.commit, one.claim.proof.fix};
         }))
      record(change, pick(candidates, positions), guarded.contains(change));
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
      } else if (!brought.touches_product) {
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
    std::vector<Manifest> bound = bind_tests(services_, tests);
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
  fs::path bookmark_;  ///< The commits that a run finished before it was stopped.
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
