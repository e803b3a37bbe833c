#include "capture/capture.hpp"
#include "cli/commands.hpp"

namespace pawl {

Action define_save(CLI::App& command, Session& session) {
  struct Flags {
    std::string target;
    Strings paths;
    CaptureOptions capture;
  };
  const auto flags = std::make_shared<Flags>();
  command.add_option("TARGET", flags->target, "A target; for Python, TARGET:callable")->required();
  command.add_option("PATH", flags->paths, "Inputs, folders of them, or AFL++ output folders")->required();
  add_repeated(command, "--tag", flags->capture.tags, "TAG", "Tag the new regressions");
  add_repeated(command, "--ref", flags->capture.refs, "TEXT", "Record an issue or a CVE in the new regressions");
  auto* since = command
                    .add_option("--since", flags->capture.late.since,
                                "For inputs that fail no more, find their fixes after this revision")
                    ->option_text("REV");
  command.add_option("--fix", flags->capture.late.fix, "The commit that cured inputs that fail no more")
      ->excludes(since)
      ->option_text("REV");
  command.add_option("--minimize-time", flags->capture.minimize_time, "Seconds to minimize each finding (default 10)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("S");
  return [flags, &session] {
    const Findings result = save_inputs(session.services_for_saving(), flags->target, flags->paths, flags->capture);
    const bool lacks_a_test = std::ranges::any_of(result.findings, [](const Finding& one) {
      return one.status != Status::expected && one.regression == Regression::none;
    });
    return session.show(result, result.findings.empty() || result.any_not_ready() || lacks_a_test);
  };
}

}  // namespace pawl
