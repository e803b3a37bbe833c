#include "adopt/likely_tests.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "check/hand_written.hpp"
#include "store/manifest_file.hpp"
#include "undo/renames.hpp"

namespace pawl {
namespace {

/// How much a test's name has in common with a path.
std::size_t resemblance(const std::string& name, const std::string& path) {
  const std::string one = replace_all(slug(name), "test", "");
  const std::string other = replace_all(slug(fs::path(path).replace_extension().native()), "test", "");
  std::size_t longest = 0;
  for (std::size_t start = 0; start < one.size(); ++start) {
    while (start + longest < one.size() && contains(other, one.substr(start, longest + 1))) ++longest;
  }
  return longest;
}

}  // namespace

Strings guess_test_files(const Services& services, const Change& change, const Strings& product, bool with_programs) {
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
        return with_programs && is_in(file, product) && !Toolbox::is_build_script(file) &&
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

Strings readers_of(const Workspace& tree, const Strings& files, const Strings& test_files) {
  std::set<std::string> words;
  for (const auto& file : where(files, [&](const std::string& one) { return !is_in(one, test_files); })) {
    words.insert(fs::path(file).stem());
    // Every test names the topmost folder, or none does.
    for (fs::path folder = fs::path(file).parent_path(); folder.has_parent_path(); folder = folder.parent_path())
      words.insert(folder.filename());
  }
  return where(test_files, [&](const std::string& file) {
    const std::string text = words.empty() ? "" : tree.state(file).bytes;
    return is_in(file, files) ||
           std::ranges::any_of(words, [&](const std::string& word) { return has_word(text, word); });
  });
}

std::string lines_added(History& history, const Change& change, const std::set<std::string>& files) {
  std::string added;
  for (const auto& file : files) {
    for (const Hunk& hunk : undo_of(placed_between(file, lines_of(history.state(change.before, file)),
                                                   lines_of(history.state(change.after, file)))))
      added += join(hunk.fixed, "\n") + "\n";
  }
  return added;
}

Strings files_that_name(const Workspace& tree, const FixUndo& fix, const Strings& test_files) {
  const std::set<std::string> functions = functions_around(tree, fix.hunks);
  const Strings changed = fix.files();
  return where(test_files, [&](const std::string& file) {
    const std::string text = tree.state(file).bytes;
    return std::ranges::any_of(changed,
                               [&](const std::string& own) { return contains(file, fs::path(own).stem().native()); }) ||
           std::ranges::any_of(functions, [&](const std::string& name) { return has_word(text, name); });
  });
}

Strings nearest_tests(const Services& services, const FixUndo& fix, const Strings& test_files) {
  constexpr std::size_t enough = 5;
  const Workspace& tree = services.workspace;
  const std::set<std::string> functions = functions_around(tree, fix.hunks);
  Strings files = files_that_name(tree, fix, test_files);
  if (files.empty()) files = test_files;
  std::ranges::stable_sort(files, std::greater(), [&](const std::string& file) {
    return resemblance(fs::path(fix.hunks.front().hunk.file).stem(), file);
  });
  files.resize(std::min(files.size(), enough));
  Strings nearest;
  for (const auto& file : files) {
    const std::string text = tree.state(file).bytes;
    std::map<std::size_t, TestRef> starts;
    for (const auto& test : readable_tests_in(services, file))
      starts[std::min(services.tools.reader(test).find_definition(text, test.test), text.size())] = test.test;
    for (auto test = starts.begin(); test != starts.end() && nearest.size() < enough; ++test) {
      const auto next = std::next(test);
      const std::string code =
          text.substr(test->first, (next == starts.end() ? text.size() : next->first) - test->first);
      if (std::ranges::any_of(functions, [&](const std::string& name) { return has_word(code, name); }))
        nearest.push_back(test->second.label());
    }
    // The file that is named like the fixed one is a good place even if no test of it names the function.
    if (nearest.empty()) nearest.push_back(file);
  }
  return nearest;
}

std::size_t length_of_mention(const std::string& name, const std::string& text) {
  constexpr std::size_t telling = 6;
  for (std::size_t start = 0; !name.empty() && (start == 0 || start + telling <= name.size()); ++start) {
    if ((start == 0 || !is_word_char(name[start - 1])) && contains(text, name.substr(start)))
      return name.size() - start;
  }
  return 0;
}

std::pair<std::size_t, std::string> nearest_file(const std::string& name, const Strings& files) {
  std::pair<std::size_t, std::string> best{0, files.empty() ? "" : files.front()};
  for (const auto& file : files) {
    if (const std::size_t score = resemblance(name, file); score > best.first) best = {score, file};
  }
  return best;
}

std::string file_for_command(const Strings& behind, const Strings& touched, const std::string& name) {
  // A script at the top is a test's only if the rules name it. In a folder of tests, so is any data.
  const Strings likely =
      where(touched, [&](const std::string& file) { return contains(file, "/") || is_in(file, behind); });
  return nearest_file(name, !likely.empty() ? likely : touched.empty() ? behind : touched).second;
}

}  // namespace pawl
