#include <re2/re2.h>

#include "cli/commands.hpp"
#include "report/html.hpp"

namespace pawl {

CLI::Option* add_repeated(CLI::App& command, const std::string& name, Strings& values, const std::string& type,
                          const std::string& help) {
  return command.add_option(name, values, help)->allow_extra_args(false)->option_text(type);
}

void add_ci_outputs(CLI::App& command, Session& session) {
  command.add_option("--junit", session.junit_path, "Also write JUnit XML")->option_text("PATH");
  command.add_option("--sarif", session.sarif_path, "Also write SARIF 2.1.0")->option_text("PATH");
}

void add_check_options(CLI::App& command, CheckOptions& options) {
  command.add_option("--base", options.base, "Compare with this revision, not with the one that pawl finds")
      ->option_text("REV");
  command.add_flag("--strict", options.strict,
                   "Make warnings errors, and refuse new retirements, unproven rebinds and symptoms given up");
}

void add_suite_options(CLI::App& command, VerifyOptions& options) {
  add_check_options(command, options.check);
  SuiteFilter& filter = options.filter;
  add_repeated(command, "--tag", filter.any_tags, "TAG", "Keep tests that have any of these tags");
  add_repeated(command, "--require-tag", filter.required_tags, "TAG", "Keep tests that have all of these tags");
  add_repeated(command, "--exclude-tag", filter.excluded_tags, "TAG",
               "Drop tests that have this tag, whatever else they have");
  add_repeated(command, "--group", filter.groups, "NAME", "Run this group of the suite");
  const auto set_order = [&filter](const std::string& order) { filter.seed_major = order == "seed-major"; };
  command.add_option_function<std::string>("--order", set_order, "seed-major (the default) or test-major")
      ->check(CLI::IsMember({"seed-major", "test-major"}))
      ->option_text("ORDER");
  command.add_option("--min-jobs", options.min_jobs, "Fail if the plan has fewer jobs (default 1)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("N");
  const auto set_shard = [&options](const std::string& text) {
    Shard& shard = options.shard.emplace();
    if (!RE2::FullMatch(text, R"((\d+)/(\d+))", &shard.index, &shard.count) || shard.index < 1 ||
        shard.index > shard.count) {
      throw CLI::ValidationError("--shard", "write it as I/N, with I from 1 to N");
    }
  };
  command.add_option_function<std::string>("--shard", set_shard, "Keep the Ith of N equal parts of the jobs")
      ->option_text("I/N");
  command
      .add_option("--changed-since", options.changed_since,
                  "Keep only the tests that changes since this revision can affect")
      ->option_text("REV");
}

void add_range_flags(CLI::App& command, CLI::Option* since, RangeFlags& flags) {
  command.add_option("--grep", flags.grep, "Take a change for a fix if its message matches this")
      ->needs(since)
      ->option_text("REGEX");
  command.add_option("--html", flags.html, "Write the table of fixes and the regressions as one HTML page")
      ->needs(since)
      ->option_text("PATH");
}

void write_range_page(Session& session, const RangeFlags& flags, const Findings& result) {
  if (flags.html.empty()) return;
  session.write_page(flags.html, html_page(session.workspace(), session.services().tools,
                                           {.command = result.survey ? "adopt" : "scan",
                                            .notes = result.notes,
                                            .warnings = result.warnings,
                                            .errors = result.errors},
                                           Json(), result));
}

}  // namespace pawl
