#include "frameworks/pytest/pytest_reader.hpp"

#include <fnmatch.h>
#include <re2/re2.h>

#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/paths.hpp"
#include "inputs/python/python_kind.hpp"
#include "python/pytest_config.hpp"
#include "store/cache_file.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

/// Whether each file is as it was seen: there or not, or with the same hash. Then no interpreter needs to start.
template <typename Files>
bool is_as_seen(const Workspace& tree, const Files& seen) {
  try {
    return !seen.empty() && std::ranges::all_of(seen, [&](const auto& file) {
      const Json& then = file.second;
      const auto text = tree.read(file.first);
      return then.is_boolean() ? then == text.has_value() : then == (text ? sha256(*text) : "");
    });
  } catch (const Error&) {
    return false;  // The binder says what is wrong with that file.
  }
}

Json request_for(const Workspace& tree, const TestSpec& regression) {
  const TargetConfig target = tree.target_of("python", regression.target).value_or(TargetConfig());
  const auto recorded = regression.binding.parts.find("test");
  return {{"file", regression.test.file},
          {"name", regression.test.name},
          {"recorded", recorded == regression.binding.parts.end() ? "" : recorded->second},
          {"adopted", regression.adopted()},
          {"paths", import_paths(tree, target)},
          {"support", support_of(target, regression.call)}};
}

class PytestReader : public TestReader {
 public:
  PytestReader(PythonRuntime& python, Workspace checkout) : python_(python), checkout_(std::move(checkout)) {}

  [[nodiscard]] bool may_hold_tests(const std::string& file) const override { return is_python_source(file); }

  [[nodiscard]] bool is_test_file(const Workspace& tree, const std::string& file) const override {
    return is_pytest_module(tree, file);
  }

  [[nodiscard]] std::string whole_test_name(const TestRef& given, const std::string& /*text*/) const override {
    return given.name.substr(0, given.name.find('['));
  }

  [[nodiscard]] bool is_switched_off(const TestRef& test) const override {
    const std::string name = split(test.name, "::").back();
    const auto fits = [&](const std::string& start) { return ::fnmatch((start + "*").c_str(), name.c_str(), 0) == 0; };
    return !fits("test") && std::ranges::none_of(pytest_setting(checkout_, test.file, "python_functions"), fits);
  }

  [[nodiscard]] std::size_t find_definition(const std::string& text, const TestRef& test) const override {
    const Strings path = split(test.name, "::");
    const RE2 owner(path.size() > 1 ? R"(class\s+()" + RE2::QuoteMeta(path[path.size() - 2]) + R"()\b)" : "()",
                    RE2::Latin1);
    const RE2 function(R"((def\s+)" + RE2::QuoteMeta(path.back()) + R"()\s*\()", RE2::Latin1);
    re2::StringPiece start;
    re2::StringPiece found;
    if (!RE2::PartialMatch(text, owner, &start)) return std::string::npos;
    // An inherited test stands before its class.
    const re2::StringPiece rest(start.data(), text.data() + text.size() - start.data());
    const bool is_defined = RE2::PartialMatch(rest, function, &found) || RE2::PartialMatch(text, function, &found);
    return is_defined ? found.data() - text.data() : std::string::npos;
  }

  std::vector<ListedTest> list_tests(const std::string& file, const std::string& text) override {
    const Json answer = python_.ask({{"op", "list"},
                                     {"file", file},
                                     {"text", text},
                                     {"names", pytest_setting(checkout_, file, "python_functions")}});
    std::vector<ListedTest> tests;
    for (const Json& test : answer.at("tests")) tests.push_back({test.at(0), test.at(1), test.at(2)});
    return tests;
  }

  std::vector<BoundTest> bind(const Workspace& tree, const TestSpecs& regressions) override {
    std::vector<BoundTest> bound(regressions.size());
    parallel_for(regressions.size(), tree.threads, [&](std::size_t i) {
      const Binding& recorded = regressions[i]->binding;
      if (recorded.binder == binder_version && is_as_seen(tree, recorded.files)) bound[i].binding = recorded;
    });
    Json requests = Json::array();
    std::vector<std::size_t> asked;
    for (std::size_t i = 0; i < regressions.size(); ++i) {
      if (bound[i].binding) continue;
      asked.push_back(i);
      requests.push_back(request_for(tree, *regressions[i]));
    }
    if (asked.empty()) return bound;
    const Json answers = ask_for_bindings(tree, requests);
    for (std::size_t k = 0; k < asked.size(); ++k) {
      const Json& answer = answers.at(k);
      bound[asked[k]] = {.problem = answer.value("problem", ""),
                         .renamed_to = answer.value("renamed_to", ""),
                         .literals = answer.value("literals", Strings())};
      if (!answer.contains("parts")) continue;
      bound[asked[k]].binding = Binding{answer["parts"], answer["files"]};
      for (const Json& span : answer["spans"]) bound[asked[k]].spans.push_back({span[0], span[1], span[2]});
    }
    return bound;
  }

  std::string isolate(const Workspace& tree, const TestRef& test) override {
    Json request = request_for(tree, {.test = test});
    request.update({{"op", "isolate"}, {"names", {test.name}}});
    return ask_about(tree, request).at("text");
  }

  [[nodiscard]] Strings runner_files(const TestRef& test) const override {
    Strings files;
    for (const auto& folder : folders_above(test.file)) {
      files.push_back(fs::path(folder) / "conftest.py");
      for (const char* name : pytest_config_files) files.push_back(fs::path(folder) / name);
    }
    return files;
  }

  [[nodiscard]] std::string runner_settings(const std::string& text) const override { return pytest_section(text); }

 private:
  /// Parsing a large file takes longer than running its tests, so the checkout's last answer is kept.
  Json ask_for_bindings(const Workspace& tree, const Json& requests) {
    const Json request{{"op", "bind"}, {"tests", requests}};
    if (!tree.staged.empty()) return ask_about(tree, request).at("tests");
    const fs::path file = tree.cache() / "python-bindings";
    const std::string question = hash_fields({compact_json(request), tree.config.layout.python_pattern()});
    const Json last = read_cache_file(file);
    if (last.is_object() && last.at("question") == question &&
        is_as_seen(tree, last.at("seen").get<std::map<std::string, Json>>()))
      return last.at("tests");
    Json answer = ask_about(tree, request);
    answer["question"] = question;
    const auto is_ignored = [&](const auto& seen) {
      return seen.second.is_string() && !std::ranges::binary_search(tree.repository().files, tree.from_top(seen.first));
    };
    // Another interpreter may parse what this one cannot.
    if (std::ranges::none_of(answer.at("tests"), [](const Json& test) { return test.contains("problem"); }) &&
        std::ranges::none_of(answer.at("seen").get<std::map<std::string, Json>>(), is_ignored))
      write_cache_file(file, answer);
    return answer.at("tests");
  }

  Json ask_about(const Workspace& tree, Json request) {
    Json staged = Json::object();
    for (const auto& [path, file] : tree.staged) {
      if (is_python_source(path)) staged[path] = file.is_file() ? Json(file.bytes) : Json();
    }
    request.update({{"root", tree.root}, {"staged", staged}, {"test_side", tree.config.layout.python_pattern()}});
    return python_.ask(request);
  }

  PythonRuntime& python_;
  Workspace checkout_;
};

}  // namespace

std::unique_ptr<TestReader> make_pytest_reader(PythonRuntime& python, const Workspace& checkout) {
  return std::make_unique<PytestReader>(python, checkout);
}

}  // namespace pawl
