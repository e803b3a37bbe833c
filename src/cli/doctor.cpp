#include "setup/doctor.hpp"
#include "cli/commands.hpp"

namespace pawl {

Action define_doctor(CLI::App& /*command*/, Session& session) {
  return [&session] {
    const std::vector<Diagnosis> diagnoses = diagnose(session.workspace(), session.services().tools);
    Json tools = Json::array();
    for (const auto& one : diagnoses) {
      tools.push_back({{"name", one.name},
                       {"found", one.found},
                       {"needed", one.needed},
                       {"detail", one.detail},
                       {"remedy", text_or_null(one.remedy)}});
    }
    session.show([&](Page& page) { write_diagnoses(page, diagnoses); },
                 [&] {
                   return Json{{"schema", "pawl.doctor/v1"}, {"tools", tools}};
                 });
    return std::ranges::any_of(diagnoses, [](const Diagnosis& one) { return one.needed && !one.found; }) ? 2 : 0;
  };
}

}  // namespace pawl
