#include "build/compile_log.hpp"

#include <fmt/format.h>

#include "tree/file_types.hpp"

namespace pawl {
namespace {

CompilerCall read_call(const Strings& words) {
  CompilerCall call{words.front(), {words.at(1)}};
  const auto absolute = [&](const std::string& path) { return (call.folder / path).lexically_normal().string(); };
  for (std::size_t i = 2; i + 1 < words.size(); ++i) {
    const std::string& word = words[i];
    if (is_one_of(word, {"-o", "-MF", "-MT", "-MQ"})) {
      if (word == "-o") call.output = absolute(words[i + 1]);
      ++i;
    } else if (is_one_of(word, {"-I", "-isystem", "-iquote", "-include", "-D", "-U", "-x", "-Xclang"})) {
      if (word == "-I") call.include_folders.push_back(absolute(words[i + 1]));
      append(call.flags, Strings{word, words[++i]});
    } else if (word.starts_with("-l")) {
      call.libraries.push_back(word);
    } else if (is_cpp_source(word) && !word.starts_with('-')) {
      call.sources.push_back(absolute(word));
    } else if (word != "-c" && !word.starts_with("-M") && !word.starts_with("-W") &&
               (word.starts_with('-') || i == 2)) {
      if (word.starts_with("-I")) call.include_folders.push_back(absolute(word.substr(2)));
      if (word.starts_with('-') || !fs::exists(call.folder / word)) call.flags.push_back(word);
    }
  }
  return call;
}

}  // namespace

std::vector<CompilerCall> read_compile_log(const fs::path& folder) {
  std::vector<CompilerCall> calls;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const Strings words = split(read_file(entry.path()), std::string(1, '\0'));
    // A configure script compiles hundreds of files that it removes again.
    if (words.size() > 2 && !is_in("-E", words) && !contains(join(words, " "), "conftest."))
      calls.push_back(read_call(words));
  }
  std::ranges::sort(calls, {}, &CompilerCall::output);
  return calls;
}

Json compile_commands(const std::vector<CompilerCall>& calls) {
  Json commands = Json::array();
  for (const auto& call : calls) {
    Strings words = call.flags;
    for (auto& word : words) word = shell_quote(word);
    for (const auto& source : call.sources) {
      commands.push_back({{"directory", call.folder},
                          {"file", source},
                          {"command", fmt::format("{} -o object -c {}", join(words, " "), shell_quote(source))}});
    }
  }
  return commands;
}

}  // namespace pawl
