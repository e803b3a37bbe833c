#include "cli/commands.hpp"

namespace pawl {

Action define_check(CLI::App& command, Session& session) {
  const auto options = std::make_shared<CheckOptions>();
  add_check_options(command, *options);
  add_ci_outputs(command, session);
  return [options, &session] { return session.show(check_all(session.services(), *options)); };
}

}  // namespace pawl
