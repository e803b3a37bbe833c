#include "cli/commands.hpp"
#include "report/json_output.hpp"
#include "store/bundles.hpp"

namespace pawl {

Action define_reindex(CLI::App& /*command*/, Session& session) {
  return [&session] {
    FindingStore store(session.workspace().root);
    const std::size_t events = store.rebuild_index();
    const Report report{.command = "reindex",
                        .notes = {"the index now holds " + count_of(events, "event")},
                        .warnings = store.warnings()};
    session.show([&](Page& page) { page.messages(report.notes, report.warnings, {}); },
                 [&] { return report_json(report); });
    return 0;
  };
}

}  // namespace pawl
