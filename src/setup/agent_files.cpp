#include "setup/agent_files.hpp"

#include "base/json.hpp"
#include "base/paths.hpp"
#include "base/templates.hpp"

namespace pawl {
namespace {

constexpr const char* settings_file = ".claude/settings.json";
constexpr const char* hook_file = ".claude/hooks/pawl-stop.sh";

std::string with_section(const std::string& text) {
  std::string section(embedded_files().at("agent/section.md"));
  if (contains(text, "<!-- pawl -->")) return text;
  if (!trim(clean_text(text)).empty()) section.insert(0, text.ends_with('\n') ? "\n" : "\n\n");
  return text + (contains(text, "\r\n") ? replace_all(section, "\n", "\r\n") : section);
}

std::string with_hook(const std::string& text) {
  if (contains(text, hook_file)) return text;
  Json settings = trim(clean_text(text)).empty() ? Json::object() : parse_json(text, settings_file);
  constexpr int seconds = 600;
  const Json hook{
      {"type", "command"}, {"command", std::string(R"(sh "$CLAUDE_PROJECT_DIR"/)") + hook_file}, {"timeout", seconds}};
  try {
    settings["hooks"]["Stop"].push_back(Json{{"hooks", Json::array({hook})}});
  } catch (const Json::exception&) {
    throw Error(std::string(settings_file) + R"(: "hooks" has to be an object, and its "Stop" a list)",
                "mend the file");
  }
  return pretty_json(settings);
}

}  // namespace

void write_agent_files(const fs::path& root, Initialized& result) {
  const auto read = [&](const char* file) { return try_read_file(resolve_inside(root, file)); };
  const auto unless_there = [&](const char* file, const char* name) {
    return std::pair(file, read(file).value_or(std::string(embedded_files().at(name))));
  };
  for (const auto& [file, text] :
       {std::pair("AGENTS.md", with_section(read("AGENTS.md").value_or(""))),
        unless_there(".claude/skills/pawl/SKILL.md", "agent/SKILL.md"), unless_there(hook_file, "agent/stop.sh"),
        std::pair(settings_file, with_hook(read(settings_file).value_or("")))}) {
    if (read(file) == text) continue;
    // AGENTS.md is often a link to another tool's file of instructions.
    write_atomically(fs::weakly_canonical(resolve_inside(root, file)), text);
    result.written.emplace_back(file);
  }
  result.notes.emplace_back(
      result.written.empty()
          ? "the project is set up for agents already; delete a file of pawl's to have it written anew"
          : "commit these files; each agent needs pawl on its PATH");
}

}  // namespace pawl
