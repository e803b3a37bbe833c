#include "adopt/adopt_history.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "adopt/change_list.hpp"
#include "adopt/likely_tests.hpp"
#include "adopt/schedule.hpp"
#include "adopt/searcher.hpp"
#include "base/grouping.hpp"
#include "base/interrupt.hpp"
#include "base/turns.hpp"
#include "store/cache_file.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

using State = Account::State;
using Guard = Account::Guard;

constexpr const char* not_reached = "the run ended before its turn";

class HistoryWalk {
 public:
  HistoryWalk(const Services& services, const Strings& paths, const AdoptOptions& options, GuardedHistory& history)
      : services_(services),
        git_(services.history.require_git("--since")),
        paths_(paths),
        options_(options),
        pattern_("(?m)" + options.grep, RE2::Quiet),
        changes_(changes_since(services.history, services.config(), options.since)),
        result_(history.findings),
        gaps_(history.gaps),
        accounts_(result_.ledger.emplace().accounts),
        adoption_(services, options, result_),
        known_(regressions_in_force(services)),
        schedule_(options.time),
        bookmark_(services.workspace.cache() /
                  ("adopting-" + short_hash(join({options.since, options.grep, join(paths, "\n")}, "\n")))) {
    if (!pattern_.ok())
      throw Error("--grep is no regular expression: " + pattern_.error(), "write one such as '^(Fix|BUG)'");
    result_.survey = {options.dry_run, changes_.size()};
    add_searcher();
  }

  void run() {
    accounts_.reserve(changes_.size());
    for (const Change& change : changes_) open_account(change);
    done_ = options_.dry_run ? Json() : read_cache_file(bookmark_);
    try {
      search();
    } catch (const Interrupted&) {
      result_.errors.push_back(Error(options_.dry_run ? "interrupted" : "interrupted; what was adopted so far is kept",
                                     "run the same command again to go on")
                                   .describe());
    }
    conclude();
  }

 private:
  void add_searcher() { searchers_.emplace_back(searchers_.size(), services_, adoption_, paths_, known_, result_); }

  Calling calling_of_change(const Change& change) const {
    if (options_.grep.empty()) return calling_of(services_.history, change, services_.history.files_of(change));
    return RE2::PartialMatch(git_.message(change.after), pattern_) ? Calling::fix : Calling::something_else;
  }

  void open_account(const Change& change) {
    const bool is_new_work = accounts_.size() < 2 && is_under_way(git_, change, options_.since);
    Account& account = accounts_.emplace_back(
        Account{change.after, is_new_work ? title_of_branch(git_, change) : git_.subject(change.after)});
    try {
      const Strings product = product_files(services_, change);
      const Calling calling = is_new_work       ? Calling::fix
                              : product.empty() ? Calling::nothing
                                                : calling_of_change(change);
      account.is_fix = calling == Calling::fix;
      const bool may_be_fix = account.is_fix || (calling == Calling::nothing && !options_.only_finds_gaps);
      if (!is_new_work && product.empty()) return;
      Fix& fix = fixes_.emplace_back(Fix{change, &account, product, is_new_work});
      credit_known(fix);
      if (calling == Calling::something_else) account.reason = "it does not count as a fix";
      if (calling == Calling::nothing && fix.is_guarded()) account.is_fix = true;
      if (account.is_fix && !fix.is_guarded())
        std::tie(account.state, account.reason) = std::pair(State::inconclusive, not_reached);
      if (may_be_fix) unread_.push_back(&fix);
    } catch (const Error& error) {
      result_.warnings.push_back(Reason(error).within(short_commit(change.after) + " was left out: ").describe());
    }
  }

  void credit_known(Fix& fix) {
    if (known_.empty()) return;
    const Change& change = fix.change;
    const Strings commits =
        git_.commits_between(change.before, change.after.empty() ? git_.resolve("HEAD").value() : change.after);
    for (const auto& regression : known_) {
      if (!was_made_for(regression, fix, commits)) continue;
      // Its file may have moved since, or the change may have brought only its data.
      const bool is_own = std::ranges::any_of(services_.history.files_of(change), [&](const std::string& file) {
        if (fs::path(file).filename() != fs::path(regression.test.file).filename()) return false;
        const TestReader& reader = services_.tools.reader(regression);
        const auto defines_it = [&](const FileState& version) {
          return reader.find_definition(version.bytes, regression.test) != std::string::npos;
        };
        return defines_it(services_.history.state(change.after, file)) ||
               !defines_it(services_.workspace.state(regression.test.file));
      });
      credit(fix, regression,
             !regression.adopted() ? Guard::generated_test
             : is_own              ? Guard::own_test
                                   : Guard::other_test);
    }
  }

  /// Looks at the lines and the tests of a change. Returns whether there is anything to try.
  bool read_change(Fix& fix) {
    Account& account = *fix.account;
    if (!fix.is_guarded() || fix.is_under_way) fix.brought = find_changed_tests(services_, fix.change);
    for (const auto& file : fix.brought.left_out)
      result_.warnings.push_back(
          Error(preview(file) + " was left out, since its name holds a control character", "rename it").describe());
    const bool brings_tests = !fix.brought.tests.empty() || !fix.brought.unread.empty();
    // Where the tests are known, an edit of main() is no new test, or it would make a fix of each feature.
    const bool has_no_tests = searchers_.front().catalog().test_files().empty();
    if (!account.is_fix && !brings_tests && guess_test_files(services_, fix.change, fix.product, has_no_tests).empty())
      return false;
    fix.undo = undo_on_todays_code(services_, fix.change, fix.product);
    account.regressions.clear();
    account.tests.clear();
    credit_known(fix);
    if (fix.is_guarded()) return fix.is_under_way;
    const bool has_code = fix.undo.parts > 0 && !fix.undo.is_in_build_files;
    if (has_code || (brings_tests && (fix.undo.parts > 0 || fix.undo.changes_dependencies))) return true;
    account.is_fix = fix.is_under_way;
    account.state = State::not_tried;
    account.reason = "it changes no code of the product";
    for (const auto& test : fix.is_under_way ? fix.brought.tests : std::vector<ChangedTests::Test>())
      result_.survey.value().passed_over.push_back(
          {test.place, fix.change.after, PassedOver::Why::passes_without_fix, "the change touches only tests"});
    return false;
  }

  /// The work that an error or the end of the time cuts off leaves a fix inconclusive.
  void attempt(const Fixes& fixes, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      for (Fix* fix : fixes) fix->note_doubt(error);
    }
  }

  [[nodiscard]] std::string key_of(const Fix& fix) const { return git_.resolve("HEAD").value() + fix.change.after; }

  void settle(Fix& fix) {
    Account& account = *fix.account;
    account.is_fix = account.is_fix || fix.is_guarded();
    if (account.is_fix && !fix.is_guarded()) close_account(fix);
    settled_.insert(&fix);
    // Only its manifest says that a fix is guarded, since that may be deleted before the next run.
    if (options_.dry_run || fix.is_under_way || fix.is_guarded()) return;
    done_[key_of(fix)] = {account.state, account.reason};
    write_cache_file(bookmark_, done_);
  }

  void search() {
    std::ranges::stable_sort(unread_, std::greater(), [](const Fix* fix) { return fix->account->is_fix; });
    std::size_t resumed = 0;
    schedule_.run_in_time([&] {
      for (; !unread_.empty(); unread_.erase(unread_.begin())) {
        throw_if_interrupted();
        Fix& fix = *unread_.front();
        bool is_open = true;
        attempt({&fix}, [&] { is_open = read_change(fix); });
        if (is_open && !fix.is_guarded() && done_.contains(key_of(fix))) {
          std::tie(fix.account->state, fix.account->reason) = done_[key_of(fix)].get<std::pair<State, std::string>>();
          ++resumed;
        } else if (is_open) {
          open_.push_back(&fix);
        }
      }
    });
    if (resumed > 0)
      result_.notes.push_back(
          fmt::format("going on after the {} that an earlier run finished", count_of(resumed, "change")));
    std::ranges::stable_sort(open_, {},
                             [](const Fix* fix) { return std::pair(!fix->undo.is_whole(), fix->undo.parts); });
    Schedule::Queue fixes;
    Schedule::Queue silent;
    for (Fix* fix : open_) (fix->account->is_fix ? fixes : silent).push_back(fix);
    const std::size_t count = count_searchers(services_, open_);
    while (searchers_.size() < count) add_searcher();
    schedule_.begin(open_.size());
    take_turns(count, [&](std::size_t i) { search_with(searchers_[i].search(), fixes, silent); });
  }

  /// A fix stays with the search that took it up, which knows the tests that it has tried.
  void search_with(GuardSearch& search, Schedule::Queue& fixes, Schedule::Queue& silent) {
    Schedule::Queue untested;
    const auto try_own = [&](const Fixes& some) {
      attempt(some, [&] { search.try_own_tests(some); });
      for (Fix* fix : some) fix->is_guarded() || !fix->account->is_fix ? settle(*fix) : untested.push_back(fix);
    };
    schedule_.run(fixes, searchers_.size(), try_own);
    schedule_.run(untested, 1, [&](const Fixes& some) {
      attempt(some, [&] { search.try_other_tests(some); });
      for (Fix* fix : some) settle(*fix);
    });
    schedule_.run(silent, searchers_.size(), try_own);
  }

  /// Nothing if some test passed, or if the project has none and pawl would know how to run them.
  std::optional<Error> why_nothing_runs() {
    const Fixes unguarded = where(open_, [&](const Fix* fix) {
      const bool had_work = (fix->account->is_fix && fix->undo.is_worth_trying()) || !fix->brought.tests.empty() ||
                            !fix->brought.unread.empty();
      return settled_.contains(fix) && !fix->is_guarded() && had_work;
    });
    const auto has_seen_a_pass = [](Searcher& one) { return one.catalog().has_seen_a_pass(); };
    TestCatalog& catalog = searchers_.front().catalog();
    if (unguarded.empty() || std::ranges::any_of(searchers_, has_seen_a_pass) || !catalog.is_whole())
      return std::nullopt;
    const Fix& fix = *unguarded.front();
    Strings files = fix.brought.unread;
    for (const auto& test : fix.brought.tests) files.push_back(test.place.file);
    append(files, catalog.test_side());
    const auto is_known = [&](const std::string& file) { return services_.tools.may_hold_tests(file); };
    if (files.empty() && std::ranges::any_of(fix.product, is_known)) return std::nullopt;
    Strings lines{files.empty() ? "pawl found no test, and knows no test tool for " + fix.product.front()
                                : "pawl found no way to run the tests in " + files.front()};
    std::vector<Reason> obstacles;
    for (Searcher& one : searchers_) obstacles = obstacles.empty() ? one.catalog().obstacles() : obstacles;
    constexpr std::size_t enough = 3;
    for (std::size_t i = 0; i < std::min(obstacles.size(), enough); ++i) lines.push_back(obstacles[i].describe());
    if (obstacles.empty())
      lines.emplace_back("it looked for the tools in its manual, `make check`, `make test` and `npm test`");
    const std::string example =
        files.empty() ? "tests/test" + fs::path(fix.product.front()).extension().native() : files.front();
    return Error(
        join(lines, "\n"),
        fmt::format(
            "{}add a runner to {}: {}",
            obstacles.empty()
                ? ""
                : "mend that; `pawl doctor` says which tools pawl uses. If the tests need a command of your own, ",
            config_file, runner_example(example)));
  }

  void describe_gap(const Fix& fix) {
    Account& account = *fix.account;
    account.gap = Account::Gap{fix.change.after.empty() ? "" : git_.message(fix.change.after)};
    // The merge that an earlier run made is not kept.
    const auto merged =
        account.state == State::unguarded ? merge_with_later_edits(services_, fix.change, fix.undo) : std::nullopt;
    const FixUndo undo = merged ? FixUndo::whole(merged->buggy) : fix.undo;
    if (!undo.hunks.empty())
      account.gap->nearest_tests = nearest_tests(services_, undo, searchers_.front().catalog().test_files());
    // Without an undo, a new test can still be proved on the commits around the fix.
    if (!undo.is_worth_trying()) return;
    account.gap->undo = undo.patch(services_.workspace);
    gaps_.push_back({fix.change, undo, static_cast<std::size_t>(&account - accounts_.data())});
  }

  /// In the order of the changes, with those that were there before.
  void list_regressions() {
    std::map<std::string, std::size_t> places;
    for (const Account& account : accounts_) {
      for (const auto& id : account.regressions) {
        const auto known = std::ranges::find(known_, id, &Manifest::id);
        if (places.try_emplace(id, places.size()).second && known != known_.end() &&
            std::ranges::count(result_.findings, id, &Finding::id) == 0)
          result_.findings.push_back(finding_of(*known));
      }
    }
    std::ranges::stable_sort(result_.findings, {}, [&](const Finding& one) { return places[one.id]; });
  }

  void conclude() {
    const std::size_t left =
        unread_.size() + std::ranges::count_if(open_, [&](const Fix* fix) { return !settled_.contains(fix); });
    const bool was_interrupted = !result_.errors.empty();
    for (Fix* fix : open_) fix->account->is_fix |= fix->is_guarded();
    if (left > 0 && !was_interrupted) {
      result_.notes.push_back(Error(fmt::format("the time is up, with {} left", count_of(left, "change")),
                                    settled_.empty() ? "give it more --time" : "run the same command again to go on")
                                  .describe());
    } else if (std::error_code absent; left == 0 && !options_.dry_run) {
      fs::remove(bookmark_, absent);
    }
    if (const auto error = left > 0 || options_.only_finds_gaps ? std::nullopt : why_nothing_runs()) {
      result_.errors.push_back(error->describe());
      for (Account& account : accounts_) {
        if (account.state == State::unguarded)
          std::tie(account.state, account.reason) = std::pair(State::inconclusive, "no test was run");
      }
    }
    for (const Fix& fix : fixes_) {
      const bool is_open = fix.account->counts() && !fix.is_guarded() && fix.account->reason != not_reached;
      if (is_open && !fix.undo.is_reverted && !was_interrupted) describe_gap(fix);
    }
    list_regressions();
    add_notes(left);
  }

  void add_notes(std::size_t left) {
    std::size_t deselected = 0;
    std::size_t gone = 0;
    for (Searcher& one : searchers_) {
      deselected += one.search().deselected();
      gone += one.search().gone();
    }
    if (deselected > 0)
      result_.notes.push_back(count_of(deselected, "test") +
                              " that the project's settings deselect left out; name one to adopt it");
    if (gone > 0) result_.notes.push_back(count_of(gone, "test") + " of those changes no longer there");
    if (left == 0 && std::ranges::none_of(accounts_, &Account::is_fix)) {
      result_.notes.push_back(Reason(fmt::format("none of the {} since {} is a fix to the product",
                                                 count_of(changes_.size(), "change"), options_.since),
                                     "name an older revision, or say which messages are those of fixes: --grep REGEX")
                                  .describe());
    }
    if (result_.errors.empty() && std::ranges::any_of(gaps_, [](const Gap& gap) { return gap.fix.is_whole(); })) {
      result_.ledger.value().next = fmt::format(
          "to have the missing tests written: pawl scan --since {}{} --save-artifacts", shell_quote(options_.since),
          options_.grep.empty() ? "" : " --grep " + shell_quote(options_.grep));
    }
  }

  const Services& services_;
  const Git& git_;
  const Strings& paths_;
  const AdoptOptions& options_;
  RE2 pattern_;
  std::vector<Change> changes_;
  Findings& result_;
  std::vector<Gap>& gaps_;
  std::vector<Account>& accounts_;
  Adoption adoption_;
  std::vector<Manifest> known_;
  std::deque<Searcher> searchers_;
  Schedule schedule_;
  fs::path bookmark_;  ///< Keeps `done_` for the next run, if this one is stopped.
  Json done_;          ///< The state and the reason of each change that is settled.
  std::deque<Fix> fixes_;
  Fixes unread_;
  Fixes open_;
  std::set<const Fix*> settled_;
};

}  // namespace

GuardedHistory adopt_history(const Services& services, const Strings& paths, const AdoptOptions& options) {
  GuardedHistory history;
  HistoryWalk(services, paths, options, history).run();
  return history;
}

}  // namespace pawl
