#include "adopt/likely_tests.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "check/hand_written.hpp"
#include "store/manifest_file.hpp"

namespace pawl {

Strings guess_test_files(const Services& services, const Change& change, const Strings& product) {
  static const RE2 name(
      R"((?i)test|check|verif|golden|fixture|expect|example|corpus|(^|[/_.-])(t|specs?|cases?)[/_.-])", RE2::Latin1);
  static const RE2 starts(R"(\bmain *\()", RE2::Latin1);
  static const RE2 declares(R"((?m)^\s*(add_)?test *\(|^(check|test) *:)", RE2::Latin1);
  const auto text_at = [&](const std::string& commit, const std::string& file) {
    return services.history.state(commit, file).bytes;
  };
  const auto count_tests = [&](const std::string& text) {
    std::string rest = text;
    return RE2::GlobalReplace(&rest, declares, "");
  };
  const std::vector<std::function<bool(const std::string&)>> signs{
      [&](const std::string& file) { return RE2::PartialMatch(file, name); },
      [&](const std::string& file) {
        return count_tests(text_at(change.after, file)) > count_tests(text_at(change.before, file));
      },
      [&](const std::string& file) {
        return is_in(file, product) && !Toolbox::is_build_script(file) &&
               RE2::PartialMatch(text_at(change.after, file), starts);
      }};
  Strings files;
  for (const auto& file : services.history.files_of(change)) {
    if (!file.starts_with('.') && !file.starts_with("doc") && file != config_file && !has_control_character(file) &&
        !is_regression_file(services.config(), file))
      files.push_back(file);
  }
  for (const auto& sign : signs) {
    Strings guessed = where(files, sign);
    const auto stays_product = [&](const std::string& file) { return !is_in(file, guessed); };
    if (!guessed.empty() && std::ranges::any_of(product, stays_product)) return guessed;
  }
  return {};
}

std::vector<Strings> readers_of(const Workspace& tree, const Strings& files, Strings test_files) {
  std::vector<Strings> rounds;
  const auto take = [&](const std::function<bool(const std::string&)>& reads) {
    const Strings round = where(test_files, reads);
    std::erase_if(test_files, [&](const std::string& file) { return is_in(file, round); });
    if (!round.empty()) rounds.push_back(round);
  };
  std::vector<fs::path> paths;
  for (const auto& file : files) {
    if (!is_in(file, test_files)) paths.push_back(fs::path(file).replace_extension());
  }
  take([&](const std::string& file) { return is_in(file, files); });
  while (!paths.empty()) {
    std::set<std::string> words;
    for (const auto& path : paths) words.insert(RE2::QuoteMeta(path.filename().native()));
    const RE2 named(R"((^|\W)()" + join({words.begin(), words.end()}, "|") + R"()(\W|$))", RE2::Latin1);
    take([&](const std::string& file) { return RE2::PartialMatch(tree.state(file).bytes, named); });
    for (auto& path : paths) path = path.parent_path();
    // Every test names the topmost folder, or none does.
    std::erase_if(paths, [](const fs::path& path) { return !path.has_parent_path(); });
  }
  return rounds;
}

std::size_t resemblance(const std::string& name, const std::string& path) {
  const std::string one = replace_all(slug(name), "test", "");
  const std::string other = replace_all(slug(fs::path(path).replace_extension().native()), "test", "");
  std::size_t longest = 0;
  for (std::size_t start = 0; start < one.size(); ++start) {
    while (start + longest < one.size() && contains(other, one.substr(start, longest + 1))) ++longest;
  }
  return longest;
}

}  // namespace pawl
