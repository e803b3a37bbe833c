#include "targets/python/pytest_config.hpp"

#include "base/files.hpp"

namespace pawl {

bool is_pytest_config(const std::string& path) {
  return is_in(fs::path(path).filename().native(), pytest_config_files);
}

std::string pytest_section(const std::string& text) {
  std::string section;
  bool is_inside = false;
  for (const auto& line : split_lines(clean_text(text))) {
    if (line.starts_with('['))
      is_inside = line.starts_with("[pytest]") || line.starts_with("[tool:pytest]") || line.starts_with("[tool.pytest");
    const std::string_view content = trim(line);
    if (is_inside && !content.empty() && !contains("#;", content.substr(0, 1))) section.append(content).append("\n");
  }
  return section;
}

}  // namespace pawl
