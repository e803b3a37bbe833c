#include "base/templates.hpp"
#include "cli/commands.hpp"

namespace pawl {

namespace {

std::string for_format(const std::string& text, const std::string& format) {
  if (format == "man") return replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "\n", " ");
  return replace_all(replace_all(replace_all(text, "'", "'\\''"), "[", "\\["), "]", "\\]");
}

Json options_of(const CLI::App& command, const std::string& format) {
  Json options = Json::array();
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty() || (option == command.get_help_ptr() && command.get_parent() != nullptr)) continue;
    options.push_back({{"name", for_format(option->get_name(), format)},
                       {"flag", option->nonpositional()},
                       {"value", option->get_option_text()},
                       {"help", for_format(option->get_description(), format)}});
  }
  return options;
}

}  // namespace

std::string describe_commands(const CLI::App& app, const std::string& format) {
  Json commands = Json::array();
  for (const CLI::App* command : app.get_subcommands({})) {
    commands.push_back({{"command", command->get_name()},
                        {"summary", for_format(command->get_description(), format)},
                        {"footer", for_format(command->get_footer(), format)},
                        {"options", options_of(*command, format)}});
  }
  return render_template("help/" + format + ".mustache",
                         {{"version", PAWL_VERSION}, {"globals", options_of(app, format)}, {"commands", commands}});
}

}  // namespace pawl
