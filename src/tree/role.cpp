#include "tree/role.hpp"

#include <re2/re2.h>

#include "base/paths.hpp"
#include "store/manifest_file.hpp"
#include "tree/file_types.hpp"

namespace pawl {

Role role_of(const Config& config, const std::string& file) {
  static const RE2 notice(R"((?i)(^|/)(readme|licen[cs]e|copying|authors|notice|todo)(\.txt)?$)");
  const std::string_view extension = extension_of(file);
  if (is_regression_file(config, file)) return Role::pawl;
  if (config.layout.is_test_side(file)) return Role::test;
  if (is_one_of(extension, {"md", "rst", "adoc", "pod", "rdoc", "png", "jpg", "gif", "svg", "pdf"}) ||
      RE2::PartialMatch(file, notice) || is_changelog(file))
    return Role::prose;
  const bool is_code =
      is_cpp_source(file) || is_cpp_header(file) || is_python_source(file) ||
      is_one_of(extension, {"pyi", "pyx", "go", "rs", "java", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"});
  return is_code ? Role::product : Role::other;
}

bool is_product(const Config& config, const std::string& file) {
  static const RE2 aside(
      R"((^|/)\.[^./]|^(docs?|examples?|samples?|bench(marks?)?|ci)/|(^|/)src/(site|main/javadoc)/)"
      R"(|(^|/)((appveyor|azure-pipelines|codecov|mkdocs)\.ya?ml|Jenkinsfile|tox\.ini|eslint\.config\.\w+)$)");
  return may_hold_a_fix(config, file) && !RE2::PartialMatch(file, aside);
}

bool is_changelog(const std::string& file) {
  static const RE2 name(
      R"((?i)(^|/)((change(s|log)|news|history|release[-_]?notes)(\.(md|rst|txt|adoc))?|changes\.xml)$)");
  return RE2::PartialMatch(file, name);
}

bool lists_dependencies(const std::string& file) {
  static const RE2 name(
      R"((^|/)((package|composer)\.json|go\.(mod|sum)|(Cargo|pyproject)\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|Gemfile)"
      R"(|cpanfile|pom\.xml|build\.gradle(\.kts)?|[^/]*(\.gemspec|\.lock|-lock\.\w+))$)");
  return RE2::PartialMatch(file, name);
}

}  // namespace pawl
