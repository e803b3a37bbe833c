#include "upkeep/bisect.hpp"
#include <iostream>

#include "base/progress.hpp"
#include "cli/commands.hpp"
#include "report/json_output.hpp"
#include "report/osv.hpp"

namespace pawl {

Action define_bisect(CLI::App& command, Session& session) {
  const auto prefix = std::make_shared<std::string>();
  command.add_option("ID", *prefix, "The regression whose bug to trace")->required();
  const auto osv = std::make_shared<std::string>();
  command.add_option("--osv", *osv, "Also write the answer as an OSV record")->option_text("PATH");
  return [prefix, osv, &session] {
    Bisection result = bisect(session.services(), *prefix, [](const std::string& line) {
      show_progress("");
      std::cerr << line << std::endl;
    });
    if (!osv->empty() && result.origin.empty())
      result.warnings.push_back(Error("the repository has no public origin", "fill in \"repo\" in " + *osv).describe());
    if (!osv->empty()) write_output(*osv, pretty_json(osv_json(result)));
    session.show([&](Page& page) { write_bisection(page, result); }, [&] { return bisection_json(result); });
    return 0;
  };
}

}  // namespace pawl
