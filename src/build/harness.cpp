#include "build/harness.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/paths.hpp"
#include "syntax/cpp_names.hpp"
#include "tree/file_types.hpp"

namespace pawl {

Json harness_values(const Workspace& workspace, const TargetConfig& target) {
  Strings includes;
  if (!target.expected.empty()) includes.emplace_back("<stdexcept>");
  const bool needs_declarations = std::ranges::any_of(target.expected, [](const std::string& type) {
    return !is_one_of(type, {"std::exception", "std::logic_error", "std::invalid_argument", "std::domain_error",
                             "std::length_error", "std::out_of_range", "std::runtime_error", "std::range_error",
                             "std::overflow_error", "std::underflow_error"});
  });
  Strings files = target.harness;
  append(files, target.sources);
  if (!target.dictionary.empty()) files.push_back(target.dictionary);
  bool initializes = target.harness.empty();  // A script's harness may; the test then looks.
  for (const auto& file : files) {
    const auto text = workspace.read(file);
    if (!text) {
      throw Error(fmt::format("the target '{}' names {}, which does not exist", target.name, file),
                  fmt::format("correct the path in {}; paths start at the project root", config_file));
    }
    if (!is_in(file, target.harness)) continue;
    const CppSource source(*text);
    initializes = initializes || source.defines("LLVMFuzzerInitialize");
    for (const auto& token : source.tokens()) {
      const std::string header = included_header(token);
      const bool is_source = header.size() > 2 && is_cpp_source(header.substr(1, header.size() - 2));
      if (needs_declarations && !header.empty() && !is_source && !is_in(header, includes)) includes.push_back(header);
    }
  }
  return {{"expected", target.expected},
          {"catches", !target.expected.empty()},
          {"includes", includes},
          {"initializes", initializes}};
}

TargetConfig with_harness_options(const Workspace& workspace, TargetConfig target) {
  static const RE2 no_leaks(R"((?mi)^[ \t]*detect_leaks[ \t]*[=:][ \t]*(0|false)[ \t]*$)", RE2::Latin1);
  for (const auto& file : target.harness) {
    const auto options = workspace.read(fs::path(file).replace_extension(".options"));
    if (options && RE2::PartialMatch(clean_text(*options), no_leaks)) std::erase(target.sanitizers, "leak");
  }
  return target;
}

}  // namespace pawl
