#include "cli/commands.hpp"

namespace pawl {

Action define_plan(CLI::App& command, Session& session) {
  const auto options = std::make_shared<VerifyOptions>();
  add_suite_options(command, *options);
  return [options, &session] { return session.show(plan_all(session.services(), *options)); };
}

}  // namespace pawl
