#include <fmt/format.h>

#include "adopt/adopt.hpp"
#include "adopt/adopt_history.hpp"
#include "cli/commands.hpp"

namespace pawl {

Action define_adopt(CLI::App& command, Session& session) {
  struct Flags {
    Strings tests;
    AdoptOptions options;
    RangeFlags range;
    std::size_t min_proven = 0;
  };
  const auto flags = std::make_shared<Flags>();
  AdoptOptions& options = flags->options;
  command.add_option("TEST", flags->tests, "FILE::NAME, or a file or folder for all its tests");
  auto* fix =
      command
          .add_option("--fix", options.fix, "The commit that fixed the bug; by default, the one that added the test")
          ->option_text("REV");
  auto* since = command
                    .add_option("--since", options.since,
                                "Find a test for each fix after this revision, and list the fixes that have none")
                    ->excludes(fix)
                    ->option_text("REV");
  add_range_flags(command, since, flags->range);
  command.add_flag("--dry-run", options.dry_run, "Say which tests are proved, and write nothing");
  command.add_option("--min-proven", flags->min_proven, "Exit with 1 if fewer tests are proved (default 0)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("N");
  command.add_option("--time", options.time, "Stop after this many seconds; running it again goes on")
      ->check(CLI::PositiveNumber)
      ->needs(since)
      ->option_text("S");
  add_repeated(command, "--tag", options.tags, "TAG", "Tag the new regressions");
  add_repeated(command, "--ref", options.refs, "TEXT", "Record an issue or a CVE in the new regressions");
  return [flags, &session] {
    const bool walks = !flags->options.since.empty();

    if (!walks && flags->tests.empty())
      throw Error("adopt needs a test, or --since", "`pawl adopt --since REV` guards every fix after REV");
    flags->options.grep = flags->range.grep;
    Findings result = walks ? adopt_history(session.services_for_saving(), flags->tests, flags->options).findings
                            : adopt_tests(session.services_for_saving(), flags->tests, flags->options);
    write_range_page(session, flags->range, result);
    const std::size_t proved = std::ranges::count_if(
        result.findings, [](const Finding& one) { return one.manifest && !one.manifest->retired; });
    if (proved < flags->min_proven)
      result.notes.push_back(
          fmt::format("{} proved, fewer than --min-proven {}", count_of(proved, "test"), flags->min_proven));
    return session.show(result,
                        proved < flags->min_proven || result.any_not_ready() || (!walks && result.findings.empty()));
  };
}

}  // namespace pawl
