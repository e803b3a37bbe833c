#include "build/cmake_harness.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/hash.hpp"

namespace pawl {
namespace {

std::string cmake_escape(std::string_view text) {
  std::string escaped(text);
  RE2::GlobalReplace(&escaped, RE2(R"([\\"$;])", RE2::Latin1), R"(\\\0)");
  return escaped;
}

std::string from_root(const std::string& path) {
  return (path.starts_with('/') ? "" : "${root}/") + cmake_escape(path);
}

/// The flags of pawl.json, by the CMake command that takes them.
std::map<std::string, Strings> sort_flags(const Strings& flags) {
  static const RE2 with_path("(-I|-L|-isystem|-iquote|-idirafter|-include)(.*)", RE2::Latin1);
  std::map<std::string, Strings> sorted;
  Strings& options = sorted["compile_options"];
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    std::string option;
    if (std::string path; RE2::FullMatch(flag, with_path, &option, &path)) {
      if (path.empty() && i + 1 < flags.size()) path = flags[++i];
      if (option == "-L") sorted["link_directories"].push_back(cmake_path(path));
      if (option != "-L") options.push_back('"' + option + from_root(path) + '"');
    } else if (flag.starts_with("-std=")) {
      options.push_back(
          fmt::format("\"$<$<COMPILE_LANGUAGE:{}>:{}>\"", contains(flag, "++") ? "CXX" : "C", cmake_escape(flag)));
    } else if (RE2::PartialMatch(flag, "^-(l.|Wl,)")) {
      sorted["link_libraries"].push_back(cmake_quote(flag));
    } else {
      if (RE2::PartialMatch(flag, "^-(pthread|fopenmp|stdlib=)")) sorted["link_options"].push_back(cmake_quote(flag));
      // CMake drops an option that it has seen, so one that takes a value stays with it.
      Strings words{flag};
      while (i + 1 < flags.size() && !flags[i + 1].starts_with('-')) words.push_back(flags[++i]);
      for (auto& word : words) word = '"' + replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\"") + '"';
      options.push_back(cmake_quote(words.size() == 1 ? flag : "SHELL:" + join(words, " ")));
    }
  }
  return sorted;
}

}  // namespace

std::string cmake_name(const std::string& text, std::string_view role) {
  return fmt::format("pawl_{}_{}_{}", slug(text).substr(0, 30), sha256(text).substr(0, 6), role);
}

std::string cmake_quote(std::string_view text) { return '"' + cmake_escape(text) + '"'; }

std::string cmake_path(const std::string& path) { return '"' + from_root(path) + '"'; }

Strings harness_library(const TargetConfig& target) {
  const std::string name = cmake_name(target.name, "harness");
  Strings files = target.sources;
  append(files, target.harness);
  for (auto& file : files) file = cmake_path(file);
  Strings commands{fmt::format("add_library({} OBJECT EXCLUDE_FROM_ALL {})", name, join(files, " ")),
                   fmt::format("target_include_directories({} INTERFACE {})", name,
                               cmake_path(fs::path(target.harness.at(0)).parent_path()))};
  std::map<std::string, Strings> settings = sort_flags(target.flags);
  Strings& libraries = settings["link_libraries"];
  for (auto library = target.link.rbegin(); library != target.link.rend(); ++library)
    libraries.insert(libraries.begin(), cmake_quote(*library));
  for (const auto& [property, values] : settings) {
    if (!values.empty()) commands.push_back(fmt::format("target_{}({} PUBLIC {})", property, name, join(values, " ")));
  }
  return commands;
}

}  // namespace pawl
