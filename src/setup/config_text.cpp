#include "setup/config_text.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/templates.hpp"
#include "syntax/cpp_source.hpp"

namespace pawl {

namespace {

std::string target_text(const TargetConfig& target) {
  Strings settings;
  const auto add = [&](const char* key, const Json& value) {
    Strings items;
    for (const Json& item : value) items.push_back(compact_json(item));
    if (!value.empty() && value != Json(""))
      settings.push_back(fmt::format(value.is_array() ? fmt::runtime(R"("{}": [{}])") : fmt::runtime(R"("{}": {})"),
                                     key, join(items, ", ")));
  };
  add("kind", target.kind);
  add("module", target.module);
  add("harness", target.harness);
  add("project", target.project);
  add("build", target.build.size() == 3 && target.build[1] == "-c" ? Json(target.build.back()) : Json(target.build));
  add("program", target.program);
  add("link", target.link);
  add("sources", target.sources);
  add("flags", target.flags);
  add("corpus", target.corpus);
  add("dictionary", target.dictionary);
  add("test", target.has_plain_tests ? "c" : "");
  const std::string text = render_template(
      "init/target.mustache",
      {{"name", compact_json(target.name)}, {"settings", settings}, {"native", !target.harness.empty()}});
  return text.substr(0, text.size() - 1);
}

}  // namespace

std::string with_targets(const std::string& text, const std::vector<TargetConfig>& targets) {
  if (targets.empty()) return text;
  Strings entries;
  for (const auto& target : targets) entries.push_back(target_text(target));
  std::string added = "\n" + join(entries, ",\n");
  // JSON with comments has the tokens of C.
  const Tokens tokens = tokenize_cpp(text);
  std::size_t open = 0;
  for (std::size_t i = 1; i + 2 < tokens.size(); i = (tokens[i] == "{" ? closing_bracket(tokens, i) : i) + 1) {
    if (tokens[i] == "\"targets\"" && tokens[i + 1] == ":") open = i + 2;
  }
  if (open == 0) added = "\n  \"targets\": {" + added + "\n  }";
  if (tokens.at(open + 1) != "}") added += ",";
  if (text[tokens[open].end] == '}') added += open == 0 ? "\n" : "\n  ";
  return std::string(text).insert(tokens[open].end, contains(text, "\r\n") ? replace_all(added, "\n", "\r\n") : added);
}

}  // namespace pawl
