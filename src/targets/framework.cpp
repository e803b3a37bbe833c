#include "targets/framework.hpp"

#include <fmt/format.h>

#include "base/json.hpp"

namespace pawl {

std::string runner_example(const std::string& file) {
  const fs::path path(file);
  return fmt::format(
      R"("runners": {{"tests": {{"files": [{}], "build": ["COMMAND"], "argv": ["COMMAND", "{{file}}"]}}}})",
      compact_json((path.parent_path() / ("*" + path.extension().native())).native()));
}

FailureReport failed_expectation(const std::string& file, int line, const std::string& message) {
  return {"assertion", "expectation", message, "", {{{file, line}}}};
}

}  // namespace pawl
