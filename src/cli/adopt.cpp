#include "guard/adopt.hpp"
#include "cli/commands.hpp"

namespace pawl {

Action define_adopt(CLI::App& command, Session& session) {
  struct Flags {
    Strings tests;
    std::string fix;
    Strings tags;
  };
  const auto flags = std::make_shared<Flags>();
  command
      .add_option("TEST", flags->tests,
                  "FILE::test_name, FILE::Class::test_name, FILE::Suite.Name, or FILE for all its tests")
      ->required();
  command.add_option("--fix", flags->fix, "The commit that fixed the bug; by default, the one that added the test")
      ->option_text("REV");
  add_repeated(command, "--tag", flags->tags, "TAG", "Tag the new regressions");
  return [flags, &session] {
    const Findings result = adopt_tests(session.workspace(), flags->tests, flags->fix, flags->tags);
    return session.show(result, result.findings.empty() || result.any_not_ready());
  };
}

}  // namespace pawl
