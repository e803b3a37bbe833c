#include "python/pytest_config.hpp"

#include <fnmatch.h>
#include <re2/re2.h>

#include "base/paths.hpp"
#include "tree/file_types.hpp"

namespace pawl {

bool is_pytest_config(const std::string& path) {
  return is_in(fs::path(path).filename().native(), pytest_config_files);
}

std::string pytest_section(const std::string& text) {
  static const RE2 header(R"(\s*\[+\s*([A-Za-z][^\],=]*)\]+\s*([#;].*)?)", RE2::Latin1);
  static const RE2 comment(R"(^\s*[#;].*|\s+#[^'"]*$)", RE2::Latin1);
  std::string kept;
  bool is_inside = false;
  for (auto& line : split_lines(clean_text(text))) {
    // TOML can also reach pytest's table by a dotted key from above.
    static const RE2 dotted_key(R"(^\s*(tool\.)?pytest(\.\w+)+\s*=[^=])", RE2::Latin1);
    if (std::string name; RE2::FullMatch(line, header, &name)) is_inside = contains(name, "pytest");
    is_inside = is_inside || RE2::PartialMatch(line, dotted_key);
    RE2::Replace(&line, comment, "");
    if (is_inside && !trim(line).empty()) kept.append(trim(line)).append("\n");
  }
  return kept;
}

Strings pytest_setting(const Workspace& tree, const std::string& file, const std::string& key) {
  static const RE2 word(R"(([^\s"',\[\]]+))", RE2::Latin1);
  for (const auto& folder : folders_above(file)) {
    for (const char* name : pytest_config_files) {
      const std::string section = pytest_section(tree.read((fs::path(folder) / name).native()).value_or(""));
      if (section.empty()) continue;
      std::string value;
      RE2::PartialMatch(section, RE2("(?m)^" + key + R"(\s*[=:]([^=]*?)(?:^\w+\s*=|^\[|\z))", RE2::Latin1), &value);
      Strings words;
      re2::StringPiece rest(value);
      for (std::string one; RE2::FindAndConsume(&rest, word, &one);) words.push_back(one);
      return words;
    }
  }
  return {};
}

bool is_pytest_module(const Workspace& tree, const std::string& file) {
  static const RE2 usual(R"((^|/)(test_[^/]*|[^/]*_test|tests)\.py$)");
  if (!is_python_source(file) || file.starts_with("../")) return false;
  if (RE2::PartialMatch(file, usual)) return true;
  return std::ranges::any_of(pytest_setting(tree, file, "python_files"), [&](const std::string& pattern) {
    // A pattern for all files says nothing of which are tests.
    return ::fnmatch(("*/" + pattern).c_str(), ("/" + file).c_str(), 0) == 0 &&
           (fs::path(pattern).filename() != "*.py" || tree.config.layout.is_test_side(file));
  });
}

}  // namespace pawl
