#include "report/ledger_output.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "git/git.hpp"

namespace pawl {
namespace {

using State = Account::State;

/// The gaps come first.
std::vector<Account> fixes_in(const Ledger& ledger) {
  std::vector<Account> fixes = where(ledger.accounts, std::mem_fn(&Account::counts));
  std::ranges::stable_sort(fixes, {},
                           [](const Account& one) { return std::pair(one.state == State::guarded, one.state); });
  return fixes;
}

std::string detail_of(const Account& account) {
  if (account.tests.empty()) return split(account.reason, "\n").front();
  const char* whose = std::array{"", "its own ", "", "the generated "}.at(static_cast<std::size_t>(account.guard));
  return fmt::format("{}by {}{}{}", account.reason.empty() ? "" : account.reason + ", ", whose, account.tests.front(),
                     account.tests.size() > 1 ? fmt::format(" and {} more", account.tests.size() - 1) : "");
}

std::string adopt_command(const Account& account) {
  return "pawl adopt FILE::TEST" + (account.commit.empty() ? "" : " --fix " + short_commit(account.commit));
}

std::string cell_text(std::string_view text) { return replace_all(replace_all(text, "|", "\\|"), "<", "\\<"); }

}  // namespace

std::string ledger_table(const Ledger& ledger, std::string (*escape)(std::string_view)) {
  const std::vector<Account> fixes = fixes_in(ledger);
  if (fixes.empty()) return "";
  const auto title_of = [&](const Account& one) { return escape(shorten(one.subject, 72)); };
  std::size_t width = 3;
  for (const auto& one : fixes) width = std::max(width, std::min<std::size_t>(title_of(one).size(), 75));
  const auto row = [&](std::string_view commit, std::string_view title, std::string_view state,
                       std::string_view detail) {
    return fmt::format("| {:10} | {:{}} | {:12} | {} |\n", commit, title, width, state, detail);
  };
  std::string table = row("Commit", "Fix", "State", "Detail") +
                      row(std::string(10, '-'), std::string(width, '-'), std::string(12, '-'), "------");
  for (const auto& one : fixes)
    table += row(short_commit(one.commit), title_of(one), to_string(one.state), escape(shorten(detail_of(one), 160)));
  return table;
}

std::string summary_of(const Ledger& ledger, bool is_dry_run) {
  const std::vector<Account> fixes = fixes_in(ledger);
  if (fixes.empty()) return count_of(ledger.accounts.size(), "change") + ": no fix to product code";
  const auto count = [&](State state) {
    return static_cast<std::size_t>(std::ranges::count(fixes, state, &Account::state));
  };
  std::string text =
      fmt::format("{}: {} of {} {} {} ({}%)", count_of(ledger.accounts.size(), "change"), count(State::guarded),
                  fixes.size(), fixes.size() == 1 ? "fix" : "fixes", is_dry_run ? "would be guarded" : "guarded",
                  100 * count(State::guarded) / fixes.size());
  for (const State state : {State::unguarded, State::rewritten, State::inconclusive}) {
    if (count(state) > 0) text += fmt::format(", {} {}", count(state), to_string(state));
  }
  return text;
}

void write_ledger(Page& page, const Ledger& ledger, bool verbose) {
  for (const auto& one : ledger.accounts) {
    const std::string title = short_commit(one.commit) + "  " + one.subject + "\n";
    if (one.gap && one.gap->was_searched) {
      constexpr std::size_t screenful = 24;
      Strings lines = split_lines(one.gap->undo);
      if (lines.size() > screenful && !verbose) {
        lines.resize(screenful);
        lines.emplace_back("... --verbose shows all of it");
      }
      page.line("no test", Page::Tone::broken, 13,
                fmt::format("{}{}\nthis brings the bug back:\n{}\nto guard a test that you write: {}", title,
                            one.reason, join(lines, "\n"), adopt_command(one)));
    } else if ((one.state == State::inconclusive && contains(one.reason, "\n")) ||
               (verbose && !one.counts() && !one.reason.empty())) {
      page.line(to_string(one.state), Page::Tone::quiet, 13, title + one.reason);
    }
  }
  if (const std::string table = ledger_table(ledger, cell_text); !table.empty()) {
    page.line("");
    page.line(table);
    page.line("");
  }
}

Json ledger_json(const Ledger& ledger) {
  Json changes = Json::array();
  for (const auto& one : ledger.accounts) {
    changes.push_back({{"commit", text_or_null(one.commit)},
                       {"subject", one.subject},
                       {"is_fix", one.is_fix},
                       {"state", to_string(one.state)},
                       {"regressions", one.regressions},
                       {"guard", text_or_null(std::string(to_string(one.guard)))},
                       {"tests", one.tests},
                       {"reason", text_or_null(one.reason)},
                       {"undo", one.gap ? text_or_null(one.gap->undo) : Json()}});
    if (one.gap)
      changes.back().update(
          {{"message", one.gap->message}, {"nearest_tests", one.gap->nearest_tests}, {"prove", adopt_command(one)}});
  }
  return changes;
}

}  // namespace pawl
