#include "audit/reviews.hpp"
#include "cli/commands.hpp"
#include "report/html.hpp"
#include "report/json_output.hpp"
#include "suite/shards.hpp"

namespace pawl {

Action define_report(CLI::App& command, Session& session) {
  struct Flags {
    Strings shards;
    std::string html;
    std::string audit;
  };
  const auto flags = std::make_shared<Flags>();
  command.add_option("JSON", flags->shards,
                     "The reports of all shards of a run; without any, the result of `check` is shown");
  auto* html = command.add_option("--html", flags->html, "Write the verdicts and findings as one HTML page")
                   ->option_text("PATH");
  command.add_option("--audit", flags->audit, "Add the JSON of an audit to the page")->needs(html)->option_text("PATH");
  add_ci_outputs(command, session);
  return [flags, &session] {
    std::vector<Report> shards;
    for (const auto& file : flags->shards) shards.push_back(read_report(read_file(file), file));
    const Report report = shards.empty() ? check_all(session.services(), {}) : merge_shards(shards);
    if (!flags->html.empty())
      session.write_page(flags->html, html_page(session.workspace(), session.services().tools, report,
                                                flags->audit.empty() ? Json() : read_audit_file(flags->audit)));
    return session.show(report);
  };
}

}  // namespace pawl
