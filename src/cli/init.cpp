#include "setup/init.hpp"
#include "cli/commands.hpp"
#include "setup/agent_files.hpp"

namespace pawl {

Action define_init(CLI::App& command, Session& session) {
  const auto ci = std::make_shared<CiOptions>();
  auto* ci_option = command.add_option("--ci", ci->system, "Also write a CI job for github or gitlab")
                        ->check(CLI::IsMember({"github", "gitlab"}))
                        ->option_text("SYSTEM");
  command.add_option("--shards", ci->shards, "Split the CI job over this many machines")
      ->check(CLI::Range(1, 200))
      ->needs(ci_option)
      ->option_text("N");
  auto* package = command.add_option("--package", ci->package, "The address from which the job fetches pawl's archive")
                      ->needs(ci_option)
                      ->option_text("URL");
  command
      .add_option("--sha256", ci->sha256,
                  "The archive's checksum; without it, pawl fetches the archive to compute that")
      ->needs(package)
      ->option_text("HEX");
  const auto* agent = command.add_flag("--agent")->description(
      "Set the project up for coding agents: instructions, a skill and a stop hook");
  return [ci, agent, &session] {
    const fs::path root = find_project_root(fs::current_path());
    const fs::path folder = fs::exists(root / config_file) ? root : fs::current_path();
    Initialized result;
    if (agent->count() == 0 || !ci->system.empty()) result = initialize(folder, *ci, session.threads);
    if (agent->count() > 0) write_agent_files(root, result);
    const auto write = [&](Page& page) {
      for (const auto& file : result.written) page.line("wrote", Page::Tone::good, 7, file);
      for (const auto& target : result.targets) page.line("found", Page::Tone::good, 7, "the target " + target);
      page.messages(result.notes, {}, {});
    };
    session.show(write, [&] {
      return Json{{"schema", "pawl.init/v1"}, {"written", result.written}, {"targets", result.targets}};
    });
    return 0;
  };
}

}  // namespace pawl
