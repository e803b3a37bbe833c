#include "upkeep/bisect.hpp"
#include "cli/commands.hpp"
#include "report/json_output.hpp"

namespace pawl {

Action define_bisect(CLI::App& command, Session& session) {
  const auto prefix = std::make_shared<std::string>();
  command.add_option("ID", *prefix, "The regression whose bug to trace")->required();
  return [prefix, &session] {
    const Bisection result = bisect(session.services(), *prefix);
    session.show([&](Page& page) { write_bisection(page, result); }, [&] { return bisection_json(result); });
    return 0;
  };
}

}  // namespace pawl
