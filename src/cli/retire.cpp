#include "upkeep/retire.hpp"
#include "cli/commands.hpp"

namespace pawl {

Action define_retire(CLI::App& command, Session& session) {
  struct Flags {
    std::string id;
    std::string reason;
    std::string successor;
  };
  const auto flags = std::make_shared<Flags>();
  command.add_option("ID", flags->id, "The regression to remove")->required();
  command.add_option("--reason", flags->reason, "Why it is no longer needed (required)")->option_text("TEXT");
  command
      .add_option("--superseded-by", flags->successor, "An ID or FILE::TEST that must be seen to catch the same bug")
      ->option_text("TEST");
  return [flags, &session] {
    return session.show(retire_regression(session.services(), flags->id, flags->reason, flags->successor));
  };
}

}  // namespace pawl
