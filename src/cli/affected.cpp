#include "upkeep/affected.hpp"
#include "cli/commands.hpp"

namespace pawl {

Action define_affected(CLI::App& command, Session& session) {
  const auto revision = std::make_shared<std::string>();
  const auto ids = std::make_shared<Strings>();
  command.add_option("REV", *revision, "The branch, tag or commit to ask about")->required();
  command.add_option("ID", *ids, "The regressions to run there; all by default");
  add_ci_outputs(command, session);
  return [revision, ids, &session] {
    const Report report = find_affected(session.services(), *revision, *ids);
    const int code = session.show(report);
    // An old branch seldom runs every test, and that must not hide the answer.
    const auto is_there = [](const Row& row) { return row.judgement.verdict == Verdict::reproduced; };
    return std::ranges::any_of(report.rows, is_there) ? 1 : code;
  };
}

}  // namespace pawl
