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
  command.add_option("--minimize-time", flags->capture.minimize_time, "Seconds to minimize each finding (default 10)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("S");
  return [flags, &session] {
    const Findings result = save_inputs(session.workspace(), flags->target, flags->paths, flags->capture);
    return session.show(result, result.findings.empty() || result.any_not_ready());
  };
}

}  // namespace pawl
