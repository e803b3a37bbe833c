#include "tree/role.hpp"

#include <re2/re2.h>

#include "base/paths.hpp"
#include "store/manifest_file.hpp"
#include "tree/file_types.hpp"

namespace pawl {

Role role_of(const Config& config, const std::string& file) {
  static const RE2 notice(R"((?i)(^|/)(readme|licen[cs]e|copying|change(s|log)|news|authors|history|notice)(\.txt)?$)");
  const std::string_view extension = extension_of(file);
  if (is_regression_file(config, file)) return Role::pawl;
  if (config.layout.is_test_side(file)) return Role::test;
  if (is_one_of(extension, {"md", "rst", "adoc", "png", "jpg", "gif", "svg", "pdf"}) || RE2::PartialMatch(file, notice))
    return Role::prose;
  const bool is_code =
      is_cpp_source(file) || is_cpp_header(file) || is_python_source(file) ||
      is_one_of(extension, {"pyi", "pyx", "go", "rs", "java", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"});
  return is_code ? Role::product : Role::other;
}

}  // namespace pawl
