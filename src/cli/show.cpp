#include "cli/commands.hpp"
#include "report/json_output.hpp"
#include "store/manifest_file.hpp"
#include "verify/verify_one.hpp"

namespace pawl {

Action define_show(CLI::App& command, Session& session) {
  const auto prefix = std::make_shared<std::string>();
  command.add_option("ID", *prefix, "A finding's ID, or a unique start of it")->required();
  return [prefix, &session] {
    Strings damage;
    const auto card = load_card(session.workspace(), resolve_id(*prefix, known_ids(session.workspace())), damage);
    if (!card) return session.show(Findings{.errors = damage}, false);
    const auto write = [&](Page& page) {
      write_card(page, *card);
      page.messages({}, damage, {});
    };
    session.show(write, [&] { return card_json(*card, damage, session.workspace().config); });
    return 0;
  };
}

}  // namespace pawl
