#include "audit/audit.hpp"
#include "base/templates.hpp"
#include "cli/commands.hpp"
#include "report/audit_output.hpp"
#include "report/html.hpp"

namespace pawl {

namespace {

struct AuditFlags {
  AuditOptions options;
  std::string html;
  std::string suppressions;
  std::string review_template;
  std::string plugin;
};

void add_check_flags(CLI::App& command, AuditOptions& options, CLI::Option* imported) {
  command
      .add_option("--stability-runs", options.stability_runs,
                  "Run overlapping tests this often alone, and together in three orders")
      ->check(CLI::Range(0, 1000))
      ->excludes(imported)
      ->option_text("N");
  auto* mutations = command
                        .add_option("--mutations", options.mutations,
                                    "Plant this many one-line faults in a copy, and see which tests notice")
                        ->check(CLI::NonNegativeNumber)
                        ->excludes(imported)
                        ->option_text("N");
  command.add_option("--seed", options.seed, "Seed for shuffling and for choosing mutants (default 1)")
      ->option_text("N");
  command
      .add_option("--max-candidates", options.max_candidates,
                  "Check the stability of at most this many tests (default 50)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("N");
  command
      .add_option("--check-timeout", options.check_timeout,
                  "Seconds after which each of the two checks starts nothing new (default 600)")
      ->check(CLI::PositiveNumber)
      ->option_text("S");
  auto* caught = command
                     .add_flag("--caught-only", options.caught_only,
                               "Ask only whether each mutant is caught, not by which tests; this is faster")
                     ->needs(mutations);
  command.add_option("--batch-size", options.batch_size, "Try up to this many mutants in one run (default 8)")
      ->check(CLI::PositiveNumber)
      ->needs(caught)
      ->option_text("N");
  command
      .add_flag("--all-tests", options.run_all_tests,
                "Run every test against every mutant, not only those that cover it")
      ->needs(mutations);
  command.add_option("--max-copy-mb", options.max_copy_mb, "Refuse to copy a larger project for mutants (default 256)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("N");
}

int audit_and_write(const AuditFlags& flags, Session& session) {
  const std::string& form = flags.review_template;
  if (!form.empty() && fs::exists(form) &&
      !(fs::exists(flags.suppressions) && fs::equivalent(form, flags.suppressions))) {
    throw Error(form + " exists, and may hold reviews", "to add to it, give it as --suppressions too");
  }
  const Reviews reviews = flags.suppressions.empty() ? Reviews() : read_reviews(flags.suppressions);
  const Audit audit = run_audit(session.services(), flags.options, reviews);
  session.show([&](Page& page) { write_audit(page, audit); }, [&] { return audit_json(audit); });
  if (!flags.html.empty())
    session.write_page(flags.html,
                       html_page(session.workspace(), session.services().tools, audit.report, audit_json(audit)));
  if (!form.empty()) write_output(form, pretty_json(review_template(reviews, audit)));
  return audit.exit_code();
}

}  // namespace

Action define_audit(CLI::App& command, Session& session) {
  const auto flags = std::make_shared<AuditFlags>();
  AuditOptions& options = flags->options;
  auto* also = add_repeated(command, "--also", options.also, "PATH",
                            "Also audit the ordinary pytest, GoogleTest, Catch2 and doctest tests here");
  add_repeated(command, "--source", options.scope.source, "PATH",
               "Count only arcs in this folder, file or glob; by default, all but the tests");
  add_repeated(command, "--omit", options.scope.omit, "PATH", "Do not count arcs in this folder, file or glob");
  command.add_option("--coverage-phase", options.scope.phase, "setup, call (the default), teardown or all")
      ->check(CLI::IsMember({"setup", "call", "teardown", "all"}))
      ->option_text("PHASE");
  auto* imported =
      command.add_option("--import", options.import_file, "Use a finished pytest-cov run, and run nothing")
          ->excludes(also)
          ->option_text("EVIDENCE");
  command
      .add_option("--write-plugin", flags->plugin,
                  "Only write the pytest plugin that --import needs; name it pawl_evidence.py")
      ->option_text("PATH");
  add_check_flags(command, options, imported);
  command.add_option("--baseline", options.baseline, "Compare with the JSON of an earlier audit")->option_text("PATH");
  command.add_option("--suppressions", flags->suppressions, "Read reviews of overlaps from this file")
      ->option_text("PATH");
  command.add_option("--review-template", flags->review_template, "Write a file of reviews to fill in")
      ->option_text("PATH");
  command.add_option("--html", flags->html, "Write everything as one HTML page")->option_text("PATH");
  return [flags, &session] {
    if (flags->plugin.empty()) return audit_and_write(*flags, session);
    write_output(flags->plugin, embedded_files().at("audit/pawl_evidence.py"));
    return 0;
  };
}

}  // namespace pawl
