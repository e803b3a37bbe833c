#include "setup/init.hpp"
#include "cli/commands.hpp"

namespace pawl {

Action define_init(CLI::App& command, Session& session) {
  const auto ci = std::make_shared<std::string>();
  const auto shards = std::make_shared<int>(1);
  auto* ci_option = command.add_option("--ci", *ci, "Also write a CI job for github or gitlab")
                        ->check(CLI::IsMember({"github", "gitlab"}))
                        ->option_text("SYSTEM");
  command.add_option("--shards", *shards, "Split the CI job over this many machines")
      ->check(CLI::Range(1, 200))
      ->needs(ci_option)
      ->option_text("N");
  return [ci, shards, &session] {
    const fs::path root = find_project_root(fs::current_path());
    const Initialized result =
        initialize(fs::exists(root / config_file) ? root : fs::current_path(), *ci, *shards, session.threads);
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
