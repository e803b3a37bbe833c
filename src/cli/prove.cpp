#include "verify/prove.hpp"
#include "cli/commands.hpp"

namespace pawl {

Action define_prove(CLI::App& command, Session& session) {
  const auto ids = std::make_shared<Strings>();
  const auto revert = std::make_shared<bool>(false);
  command.add_option("ID", *ids, "The regressions to prove; all by default");
  command.add_flag("--revert", *revert, "Undo the fix on today's code, and not on the commits around it");
  add_ci_outputs(command, session);
  return [ids, revert, &session] { return session.show(prove_regressions(session.services(), *ids, *revert)); };
}

}  // namespace pawl
