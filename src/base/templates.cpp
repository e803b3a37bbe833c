#include "base/templates.hpp"

#include <re2/re2.h>

#include <kainjow/mustache.hpp>

#include "base/text.hpp"

namespace pawl {
namespace {

using kainjow::mustache::data;

data to_mustache(const Json& value) {
  if (value.is_null() || (value.is_string() && value.get_ref<const std::string&>().empty())) return {false};
  if (value.is_boolean()) return {value.get<bool>()};
  if (value.is_string()) return {value.get<std::string>()};
  if (value.is_number()) return {compact_json(value)};
  data result(value.is_array() ? data::type::list : data::type::object);
  for (const auto& item : value.items()) {
    if (value.is_array()) {
      result.push_back(to_mustache(item.value()));
    } else {
      result.set(item.key(), to_mustache(item.value()));
    }
  }
  return result;
}

}  // namespace

std::string render_template(std::string_view name, const Json& values) {
  // A line that holds only a section's tag should leave no trace. The library gets that wrong for closing tags and
  // empty sections, so it is shown no line ends at all.
  static const RE2 lone_tag(R"((?m)^(\{\{[#^/]\w+\}\})\n)");
  std::string source(embedded_files().at(name));
  RE2::GlobalReplace(&source, lone_tag, R"(\1)");
  data context = to_mustache(values);
  context.set("line_end", "\n");
  context.set("brace", "{");
  // Next to a tag, a plain brace would be read as part of it.
  source = replace_all(source, "{\n", "{{brace}}\n");
  // So would the start of an expression of GitHub's.
  source = replace_all(source, "${{ ", "${{brace}}{{brace}} ");
  kainjow::mustache::mustache compiled{replace_all(source, "\n", "{{line_end}}")};
  compiled.set_custom_escape([](const std::string& text) { return text; });
  std::string text = compiled.render(context);
  if (!compiled.is_valid()) throw std::logic_error(std::string(name) + ": " + compiled.error_message());
  return text;
}

}  // namespace pawl
