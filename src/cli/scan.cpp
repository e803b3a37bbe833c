#include "capture/capture.hpp"
#include "cli/commands.hpp"
#include "gaps/gap_search.hpp"

namespace pawl {

Action define_scan(CLI::App& command, Session& session) {
  struct Flags {
    Strings targets;
    std::string since;
    RangeFlags range;
    ScanOptions scan;
    CaptureOptions capture;
  };
  const auto flags = std::make_shared<Flags>();
  command.footer(
      "A scan runs your code on generated input: for Python, it calls every public function of the module.\n"
      "Leave out those that must not be called with --exclude, or with \"exclude\" in pawl.json.");
  command.add_option("TARGET", flags->targets,
                     "Targets, Python modules, or either as NAME:callable; all targets by default");
  auto* since =
      command.add_option("--since", flags->since, "Search for a test for each fix after this revision that has none")
          ->option_text("REV");
  add_range_flags(command, since, flags->range);
  command
      .add_option("--time", flags->scan.time, "Seconds to search each target, with --since for each fix (default 10)")
      ->check(CLI::Range(0.01, 1e7))
      ->option_text("S");
  command.add_option("--seed", flags->scan.seed, "Seed for generating inputs (default 1)")->option_text("N");
  command.add_flag("--save-artifacts", flags->scan.save,
                   "Save the findings and their tests; without it nothing is written");
  add_repeated(command, "--inputs", flags->scan.inputs, "PATH",
               "Inputs for a command target, or seeds for a native one");
  add_repeated(command, "--exclude", flags->scan.exclude, "NAME",
               "Never call this Python function or class; * is a wildcard");
  add_repeated(command, "--tag", flags->capture.tags, "TAG", "Tag the new regressions");
  command.add_option("--minimize-time", flags->capture.minimize_time, "Seconds to minimize each finding (default 10)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("S");
  return [flags, &session] {
    flags->scan.lists_left_out = session.verbose;
    const bool looks_back = !flags->since.empty();
    Findings result = looks_back
                          ? search_gaps(session.services_for_saving(), flags->targets, flags->since, flags->range.grep,
                                        flags->scan, flags->capture)
                          : scan_targets(session.services_for_saving(), flags->targets, flags->scan, flags->capture);
    write_range_page(session, flags->range, result);
    const bool found =
        std::ranges::any_of(result.findings, [](const Finding& one) { return one.status == Status::supported; });
    if (found && !flags->scan.save)
      result.notes.emplace_back("nothing was written; add --save-artifacts to get a test for each supported finding");
    return session.show(result, found && !looks_back);
  };
}

}  // namespace pawl
