#include "capture/catalog.hpp"
#include "cli/commands.hpp"

namespace pawl {

Action define_list(CLI::App& /*command*/, Session& session) {
  return [&session] { return session.show(list_findings(session.workspace()), false); };
}

}  // namespace pawl
